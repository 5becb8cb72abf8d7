//! Parses and applies `GPU_ANNOTATE_FILTER`, which gives the finest level to show: overall, and for
//! domains, modules and names.

use super::words::{Complain, is_padding, is_quote, switch, trim};
use gpu_annotate_types::level::Level;
use gpu_annotate_types::pattern::{Closeness, Pattern, Subject};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The finest level that is shown, or `None` if nothing is.
pub type Finest = Option<Level>;

const LEVELS: [(&str, Finest); 4] = [
    ("off", None),
    ("info", Some(Level::Info)),
    ("debug", Some(Level::Debug)),
    ("trace", Some(Level::Trace)),
];

#[derive(Debug, Default)]
pub struct Filter {
    /// The level for annotations that no rule matches, if the filter gives one.
    overall: Option<Finest>,
    rules: Vec<Rule>,
}

#[derive(Debug)]
struct Rule {
    /// The text left of the `=`, as the user typed it.
    key: String,
    /// One pattern for each way in which the key can be read.
    patterns: Vec<Pattern>,
    finest: Finest,
    has_matched: AtomicBool,
}

impl Filter {
    pub fn parse(text: &str, complain: Complain<'_>) -> Self {
        let mut filter = Self::default();
        for item in text.split([',', ';', '\n', '\r']) {
            // Spaces separate rules too, but a name may hold them, so a rule ends after its level.
            let mut rest = trim(item);
            while !rest.is_empty() {
                let (key, word, after) = split_rule(rest);
                match level(word) {
                    Some(finest) => filter.add(key, finest),
                    None => complain(format_args!(
                        "GPU_ANNOTATE_FILTER: ignoring {:?}, as {word:?} is no level; use off, info, debug or trace, alone or as in engine=debug",
                        trim(&rest[..rest.len() - after.len()])
                    )),
                }
                rest = trim(after);
            }
        }
        filter
    }

    fn add(&mut self, key: &str, finest: Finest) {
        let ends_in_quote = key.trim_end().ends_with(is_quote);
        let mut key = key.trim_matches(|c| c == '=' || is_padding(c));
        let mut patterns = vec![Pattern::new(key)];
        // `info engine=debug` starts with the overall level, but `trace rays=off` may be one name.
        // So the whole key stays a pattern too.
        let (first, rest) = split_word(key);
        let is_quoted_whole = ends_in_quote && !rest.contains(is_quote);
        let may_set_overall = self.overall.is_none() && !is_quoted_whole && !rest.is_empty();
        if let Some(overall) = level(first).filter(|_| may_set_overall) {
            self.overall = Some(overall);
            key = trim(rest);
            patterns.push(Pattern::new(key));
        }
        let means_everything = key.chars().all(|c| "*:".contains(c));
        if means_everything {
            self.overall = Some(finest);
            return;
        }
        self.rules.push(Rule {
            key: key.to_owned(),
            patterns,
            finest,
            has_matched: AtomicBool::new(false),
        });
    }

    /// Returns the finest level that is shown for an annotation. `name` is as the summary shows it,
    /// and any of the three arguments may be empty.
    ///
    /// A rule for the name wins, then one for the domain, then the one for the longest part of the
    /// module's path. Among equal rules, the last one wins.
    pub fn finest(&self, domain: &str, module: &str, name: &str) -> Finest {
        self.finest_of_any(domain, &[module], name)
    }

    /// Does what [`Self::finest`] does for an annotation with several paths, such as a module and a
    /// `tracing` target. If rules match two paths equally well, the later path wins.
    pub fn finest_of_any(&self, domain: &str, paths: &[&str], name: &str) -> Finest {
        let (mut best_rank, mut finest) = (None, self.overall());
        if self.rules.is_empty() {
            return finest;
        }
        for (index, path) in paths.iter().enumerate() {
            let subject = Subject::new(domain, path, name);
            for rule in &self.rules {
                let Some((closeness, length)) = rule.best_match(&subject) else {
                    continue;
                };
                rule.has_matched.store(true, Relaxed);
                let rank = Some((closeness, index, length));
                if rank >= best_rank {
                    (best_rank, finest) = (rank, rule.finest);
                }
            }
        }
        finest
    }

    /// Returns the finest level that any rule shows.
    pub fn finest_anywhere(&self) -> Finest {
        let of_rules = self.rules.iter().map(|rule| rule.finest);
        of_rules.fold(self.overall(), Ord::max)
    }

    /// Returns the rules that have matched no annotation so far, each as `key=level`.
    pub fn unmatched(&self) -> Vec<String> {
        let is_unmatched = |rule: &&Rule| !rule.has_matched.load(Relaxed);
        let rules = self.rules.iter().filter(is_unmatched);
        rules.map(Rule::to_string).collect()
    }

    fn overall(&self) -> Finest {
        self.overall.unwrap_or(Some(Level::Info))
    }
}

impl Rule {
    /// Returns the closeness and the length of the rule's best matching pattern.
    fn best_match(&self, subject: &Subject) -> Option<(Closeness, usize)> {
        let rank = |pattern: &Pattern| Some((pattern.closeness(subject)?, pattern.length()));
        self.patterns.iter().filter_map(rank).max()
    }
}

/// Splits off the first rule. Returns its key (which may be empty), its level and the remaining
/// text.
fn split_rule(text: &str) -> (&str, &str, &str) {
    for (at, _) in text.match_indices('=') {
        let (word, after) = split_word(text[at + 1..].trim_start());
        let is_part_of_key = word.contains('=');
        if !is_part_of_key {
            return (&text[..at], trim(word), after);
        }
    }
    ("", text, "")
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

fn level(word: &str) -> Option<Finest> {
    let is_named = |(name, _): &&(&str, Finest)| name.eq_ignore_ascii_case(trim(word));
    match LEVELS.iter().find(is_named) {
        Some((_, finest)) => Some(*finest),
        None => switch(word).map(|is_on| is_on.then_some(Level::Info)),
    }
}

fn word_for(wanted: Finest) -> &'static str {
    let named = LEVELS.iter().find(|(_, finest)| *finest == wanted);
    named.map_or("", |(word, _)| word)
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, word_for(self.finest))
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(word_for(self.overall()))?;
        for rule in &self.rules {
            write!(f, ",{rule}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Level::{Debug, Info, Trace};

    fn parse(text: &str) -> Filter {
        Filter::parse(text, &mut |message| panic!("{message}"))
    }

    #[test]
    fn the_most_specific_rule_wins() {
        let filter =
            parse("step=off, my-app::io=off, my_app=debug, 'KV cache' = TRACE,,io=0,io=on");
        assert_eq!(filter.finest("", "other", ""), Some(Info));
        assert_eq!(filter.finest("", "my_app::model", ""), Some(Debug));
        assert_eq!(filter.finest("", "my_app::io::disk", ""), None);
        assert_eq!(filter.finest("", "my_app::iota", ""), Some(Debug));
        assert_eq!(filter.finest("kv Cache", "my_app::io", ""), Some(Trace));
        assert_eq!(filter.finest("io", "my_app", ""), Some(Info));
        assert_eq!(filter.finest("kv cache", "my_app", "step"), None);
    }

    #[test]
    fn spaces_separate_rules_but_not_the_words_of_a_name() {
        for (text, meaning) in [
            ("info engine=debug", "info,engine=debug"),
            ("engine=debug off", "off,engine=debug"),
            ("off\ta = debug  b c=1", "off,a=debug,b c=info"),
            ("'off' \"a\"=\"debug\"", "off,a=debug"),
            ("'debug draw'=off", "info,debug draw=off"),
            ("off,trace rays=on", "off,trace rays=info"),
            ("n={n}=off a==debug", "info,n={n}=off,a=debug"),
            ("*=debug", "debug"),
            ("info *::*=trace", "trace"),
        ] {
            assert_eq!(parse(text).to_string(), meaning, "{text}");
        }
        assert_eq!(parse("trace rays=off").finest("", "a", "trace rays"), None);
    }

    #[test]
    fn a_function_is_found_by_any_part_of_its_path() {
        let hides = |key: &str, name| {
            let filter = parse(&format!("{key}=off"));
            let is_hidden = filter.finest("gpu", "my_lib::enc", name).is_none();
            assert_eq!(filter.unmatched().is_empty(), is_hidden, "{key}");
            is_hidden
        };
        let method = "my_lib::* my-lib:: ::my_lib my* crate::enc enc::* Block::forward forward \
            forward() enc::Block enc::Block::forward my_lib::enc::Block::forward Block::* *::forward \
            *forw* my_lib::*::Block g* gpu::* gpu:Block::forward";
        for key in method.split_whitespace() {
            assert!(hides(key, "Block::forward"), "{key}");
        }
        for key in "my enc Block dec::Block::forward for my_lib::forward x*".split(' ') {
            assert!(!hides(key, "Block::forward"), "{key}");
        }
        assert!(hides("enc::load", "enc::load") && hides("my_lib::enc::load", "enc::load"));
        assert!(hides("layer {i}", "layer {i}") && hides("layer*", "layer {i}"));
    }

    #[test]
    fn a_rule_that_is_overruled_has_still_matched() {
        let filter = parse("app=debug,app::io=off,Enigne=trace");
        assert_eq!(filter.finest("engine", "app::io", "read"), None);
        assert_eq!(filter.unmatched(), ["Enigne=trace"]);
    }

    #[test]
    fn a_bad_item_leaves_the_others() {
        let mut complaints = Vec::new();
        let filter = Filter::parse("engine,debug,io=loud net=off", &mut |message| {
            complaints.push(message.to_string());
        });
        assert_eq!(filter.to_string(), "debug,net=off");
        assert_eq!(complaints.len(), 2);
        assert!(complaints[1].contains("\"io=loud\", as \"loud\" is no level"));
    }
}
