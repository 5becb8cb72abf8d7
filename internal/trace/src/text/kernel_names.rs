//! Short forms of kernels' demangled names, which often run to hundreds of characters.

use std::collections::{BTreeMap, BTreeSet};

/// Names that qualify a kernel with namespaces alone are kept whole up to this length.
const LONGEST_QUALIFIED_NAME: usize = 48;
/// Maximum number of words added to a short name to tell it from others, before it gets a number.
const MOST_HINTS: usize = 3;
/// No word is shortened to fewer characters than this.
const SHORTEST_WORD: usize = 6;

/// Function names that say nothing without their namespace.
const GENERIC_NAMES: [&str; 3] = ["kernel", "Kernel", "Kernel2"];
/// Types of the elements that a kernel works on. An `int` is nearly always an index.
const ELEMENT_TYPES: &str = "bool short long float double half Half half_t __half BFloat16 \
                             bfloat16_t __nv_bfloat16 complex Float8_e4m3fn Float8_e5m2 __nv_fp8_e4m3";
/// Words of C++, and the templates in which PyTorch, CUB and cuBLAS wrap the operation itself.
const PLUMBING: &str = "void int char const unsigned signed true false operator array Array tuple \
                        gpu_kernel_impl gpu_kernel_impl_nocast BinaryFunctor AUnaryFunctor \
                        BUnaryFunctor ReduceOp func_wrapper_t TrivialOffsetCalculator \
                        OffsetCalculator OpaqueType policy_hub TensorListMetadata \
                        FusedOptimizerTensorListMetadata Policy1000 \
                        cublasGemvParamsEx cublasGemvTensorStridedBatched";

/// Shortens a kernel's demangled name to its function, its operation and its element type, such as
/// `vectorized_elementwise_kernel<add, float>`. A name that is not C++ stays as it is.
///
/// Different kernels may get the same result. [`short_kernel_names`] keeps them apart.
pub fn short_kernel_name(name: &str) -> String {
    ShortName::new(name).render(usize::MAX)
}

/// Shortens each name as [`short_kernel_name`] does, and further to at most `width` characters.
///
/// Different names get different results: those that would collide gain the words in which they
/// differ, in square brackets, or else a number. The results do not depend on the list's order, and
/// are not escaped. `width` should be at least 16.
pub fn short_kernel_names(names: &[impl AsRef<str>], width: usize) -> Vec<String> {
    let distinct = BTreeSet::from_iter(names.iter().map(AsRef::as_ref));
    let mut shorts: Vec<_> = distinct.into_iter().map(ShortName::new).collect();
    for _ in 0..MOST_HINTS {
        let mut by_text = BTreeMap::<_, Vec<_>>::new();
        for short in &mut shorts {
            by_text.entry(short.render(width)).or_default().push(short);
        }
        let collisions = by_text.values_mut().filter(|group| group.len() > 1);
        collisions.for_each(|group| add_hints(group));
    }

    let (mut taken, mut by_name) = (BTreeSet::new(), BTreeMap::new());
    for (index, short) in shorts.iter().enumerate() {
        let mut text = short.render(width);
        let mut number = index;
        while !taken.insert(text.clone()) {
            number += 1;
            let suffix = format!(" #{number}");
            text = short.render(width.saturating_sub(suffix.len())) + &suffix;
        }
        by_name.insert(short.full, text);
    }
    let short_of = |name: &str| by_name[name].clone();
    names.iter().map(|name| short_of(name.as_ref())).collect()
}

struct ShortName<'a> {
    full: &'a str,
    function: &'a str,
    /// The template arguments that are shown.
    arguments: Vec<&'a str>,
    /// Words of the full name that tell it from others with the same function and arguments.
    hints: Vec<&'a str>,
}

impl<'a> ShortName<'a> {
    fn new(full: &'a str) -> Self {
        let parsed = is_cpp(full).then(|| parse(full)).flatten();
        let (function, words) = parsed.unwrap_or((full, Vec::new()));
        let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        let is_operation = |word: &&str| {
            let is_name = word.len() > 2 && !word.starts_with(|first: char| first.is_numeric());
            is_name && !is_in(PLUMBING, word) && !is_in(ELEMENT_TYPES, word)
        };
        let operation = words.iter().copied().find(is_operation).map(stem);
        // The last lambda of PyTorch's dispatch takes the element type as its parameter.
        let lambdas = full.split("lambda(").skip(1);
        let parameters =
            lambdas.filter_map(|rest| rest.split([',', ')']).next()?.rsplit(':').next());
        let element = parameters
            .chain(words)
            .find(|word| is_in(ELEMENT_TYPES, word));
        Self {
            full,
            function,
            arguments: operation.into_iter().chain(element).collect(),
            hints: Vec::new(),
        }
    }

    /// Formats the name in at most `width` characters, by shortening its longest words.
    fn render(&self, width: usize) -> String {
        let with_words_of = |longest: usize| {
            let list = |words: &[&str], open: &str, close: &str| match words {
                [] => String::new(),
                _ => {
                    let words: Vec<_> = words.iter().map(|word| elide(word, longest)).collect();
                    format!("{open}{}{close}", words.join(", "))
                }
            };
            let is_too_long = self.function.len() > longest;
            let function = if is_too_long {
                stem(self.function)
            } else {
                self.function
            };
            elide(function, longest)
                + &list(&self.arguments, "<", ">")
                + &list(&self.hints, " [", "]")
        };
        let lengths = (SHORTEST_WORD..=width.min(self.full.len().max(SHORTEST_WORD))).rev();
        let mut candidates = lengths.map(with_words_of);
        let fitting = candidates.find(|text| text.chars().count() <= width);
        fitting.unwrap_or_else(|| elide(&with_words_of(SHORTEST_WORD), width))
    }
}

/// Gives each of these colliding names one more word that sets it apart. That is its first word
/// that some of the others lack, or else the word at the first position where they disagree.
fn add_hints<'a>(group: &mut [&mut ShortName<'a>]) {
    let functions_differ = group.iter().any(|it| it.function != group[0].function);
    if functions_differ && group.iter().any(|short| !short.arguments.is_empty()) {
        // Only shortening has made the functions alike, so they get the arguments' room.
        return group.iter_mut().for_each(|short| short.arguments.clear());
    }
    let words_of = |short: &&mut ShortName<'a>| -> Vec<&'a str> {
        let is_plain = short.function == short.full;
        let is_separator = |it: char| !is_in_word(it) || is_plain && it == '_';
        let words = short.full.split(is_separator);
        Vec::from_iter(words.filter(|word| !["", "int"].contains(word)))
    };
    let all: Vec<Vec<&str>> = group.iter().map(words_of).collect();
    let mut holders = BTreeMap::<&str, usize>::new();
    for word in all.iter().flat_map(BTreeSet::from_iter) {
        *holders.entry(word).or_default() += 1;
    }
    let disagree_at = |at: &usize| all.iter().any(|words| words.get(*at) != all[0].get(*at));
    let position = (0..=all[0].len()).find(disagree_at);
    let is_telling = |word: &&&str| holders[**word] < all.len() && word.len() > 3;
    let has_telling_words = all.iter().flatten().any(|word| is_telling(&word));
    for (short, words) in group.iter_mut().zip(&all) {
        let hint = match has_telling_words {
            true => words.iter().find(is_telling),
            false => position.and_then(|at| words.get(at)),
        };
        short.hints.extend(hint.map(|word| stem(word)));
    }
}

/// Removes the boilerplate from a name such as `exp_kernel_cuda` or `MulFunctor`.
fn stem(word: &str) -> &str {
    let word = word
        .strip_prefix("CUDAFunctor")
        .map_or(word, |rest| rest.trim_start_matches('_'));
    let suffixes = [
        "_kernel",
        "_kernel_cuda",
        "_kernel_impl",
        "Functor",
        "_functor",
    ]
    .iter();
    let mut stems = suffixes.filter_map(|suffix| word.strip_suffix(suffix));
    stems.find(|it| !it.is_empty()).unwrap_or(word)
}

/// Replaces the middle of a word with an ellipsis, if it has more than `longest` characters.
fn elide(word: &str, longest: usize) -> String {
    let length = word.chars().count();
    if length <= longest {
        return word.into();
    }
    let tail = longest / 3;
    let head = word.chars().take(longest.saturating_sub(tail + 1));
    let tail = word.chars().skip(length - tail);
    head.chain(['…']).chain(tail).collect()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether a name looks like a demangled function, as opposed to a C symbol or the program's own text.
fn is_cpp(name: &str) -> bool {
    let is_path = |text: &str| text.chars().all(|it| is_in_word(it) || it == ':');
    let before_brackets = name.split(['<', '(']).next().unwrap_or(name);
    let has_brackets = name.ends_with(['>', ')']) && is_path(before_brackets);
    let is_long_path = name.contains("::") && name.len() > LONGEST_QUALIFIED_NAME;
    has_brackets || is_long_path || name.starts_with("void ")
}

/// Finds a demangled function's own name, and the words of its template arguments. Namespaces, the
/// return type, casts, parameter lists and the numbers of lambdas are left out.
fn parse(name: &str) -> Option<(&str, Vec<&str>)> {
    let (mut function, mut words) = (None, Vec::new());
    // How many angle brackets, and how many other brackets, are open.
    let (mut templates, mut others) = (0_usize, 0_usize);
    let (mut at, mut previous_word_at) = (0, 0);
    while let Some(character) = name[at..].chars().next() {
        let rest = &name[at..];
        let length = rest.find(|it| !is_in_word(it)).unwrap_or(rest.len());
        let (word, after) = rest.split_at(length);
        match character {
            '(' | '[' | '{' => others += 1,
            ')' | ']' | '}' => others = others.saturating_sub(1),
            _ if others > 0 => {}
            '<' => templates += 1,
            '>' => templates = templates.saturating_sub(1),
            _ if word.is_empty() || word == "unnamed" || word == "const" => {}
            _ if templates > 0 => words.extend((!after.starts_with("::")).then_some(word)),
            _ => {
                let needs_namespace = GENERIC_NAMES.contains(&word) && name[..at].ends_with("::");
                let qualified = &name[previous_word_at..at + length];
                let is_usable = needs_namespace && !qualified.contains([' ', '<', '(']);
                function = Some(if is_usable { qualified } else { word });
                previous_word_at = at;
                words.clear();
            }
        }
        at += length.max(character.len_utf8());
    }
    Some((function?, words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_has_the_function_the_operation_and_the_element_type() {
        for (name, short) in [
            (
                "void at::native::vectorized_elementwise_kernel<(int)4, at::native::AUnaryFunctor<float, float, float, at::native::binary_internal::MulFunctor<float>>, std::array<char *, (unsigned long)2>>(int, T2, T3)",
                "vectorized_elementwise_kernel<Mul, float>",
            ),
            (
                "at::native::vectorized_elementwise_kernel<8, at::native::(anonymous namespace)::silu_kernel(at::TensorIteratorBase&)::{lambda()#1}::operator()() const::{lambda(c10::BFloat16)#1}, std::array<char*, 2> >",
                "vectorized_elementwise_kernel<silu, BFloat16>",
            ),
            (
                "std::enable_if<!T7, void>::type internal::gemvx::kernel<float, (bool)0>(T13)",
                "gemvx::kernel<float>",
            ),
            (
                "void at::native::<unnamed>::krn_partials<long>(T1 *, long)",
                "krn_partials<long>",
            ),
            (
                "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<(unsigned long)4096>)",
                "ncclDevKernel_AllReduce_Sum_f32_RING_LL",
            ),
        ] {
            assert_eq!(short_kernel_name(name), short);
        }
        for plain in [
            "triton_poi_fused_add_0",
            "copy host to device",
            "shadow pass (left)",
            "nn::add",
            "<b>",
            "",
        ] {
            assert_eq!(short_kernel_name(plain), plain);
        }
    }

    #[test]
    fn names_that_would_collide_show_where_they_differ() {
        let names = ["void f<float, 4>()", "void f<float, 8>()", "void g<bool>()"];
        assert_eq!(
            short_kernel_names(&names, 40),
            ["f<float> [4]", "f<float> [8]", "g<bool>"]
        );
        let gemm =
            |tile| format!("sm80_xmma_gemm_f32f32_f32f32_{tile}_stage3_execute_kernel_cublas");
        let shorts = short_kernel_names(&["64x64", "32x32"].map(gemm), 32);
        assert!(shorts[0].starts_with("sm80_xmma") && shorts[0].ends_with("[64x64]"));
    }

    #[test]
    fn any_names_fit_and_stay_distinct() {
        let pieces = "void ,a,b::,é,<,>,(,),float,_,4,[,] #2,a_very_long_functor_name, ";
        let pieces: Vec<_> = pieces.split(',').collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let width = random.usize(16..50);
            let mut name = || {
                let count = random.usize(..14);
                String::from_iter((0..count).map(|_| pieces[random.usize(..pieces.len())]))
            };
            let names: Vec<_> = (0..30).map(|_| name()).collect();
            let shorts = short_kernel_names(&names, width);
            assert!(shorts.iter().all(|short| short.chars().count() <= width));
            let pairs = BTreeSet::from_iter(names.iter().zip(&shorts));
            assert_eq!(pairs.len(), BTreeSet::from_iter(&names).len());
            assert_eq!(pairs.len(), BTreeSet::from_iter(&shorts).len());
        }
    }
}
