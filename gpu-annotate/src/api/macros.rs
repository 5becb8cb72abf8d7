//! The annotation macros and their documentation.

/// Puts a range around a function, or every function of an impl block, a trait or an inline module.
///
/// ```
/// use gpu_annotate::range;
///
/// struct Model;
///
/// #[range(domain = "engine")] // every method; a method's own options override these
/// impl Model {
///     fn forward(&self) {} // named "Model::forward"
///
///     #[range("load {path}", color = "orange", category = "io", payload = len)]
///     async fn load(&self, path: &str, len: usize) {}
///
///     #[range(skip)]
///     fn is_ready(&self) -> bool { true }
/// }
/// # gpu_annotate::capture::standby().unwrap();
/// # let run = || {
/// Model.forward();
/// # };
/// # if !gpu_annotate::status().is_compiled("trace") { return run(); }
/// # let ((), summary) = gpu_annotate::capture::measure(run).unwrap();
/// # assert_eq!(summary.get("engine", "Model::forward").unwrap().calls, 1);
/// ```
///
/// A module's options apply to its functions at any depth, and a trait's to its default methods.
///
/// ```
/// #[gpu_annotate::range(domain = "engine")]
/// mod model {
///     pub trait Layer {
///         fn forward(&self) {} // "Layer::forward"
///     }
///
///     #[range(color = "green")]
///     pub mod kernels {
///         pub fn matmul() {} // "kernels::matmul", in the domain "engine"
///
///         #[range(skip)]
///         pub fn index() {}
///     }
/// }
/// # gpu_annotate::capture::standby().unwrap();
/// # let run = || {
/// model::kernels::matmul();
/// # };
/// # if !gpu_annotate::status().is_compiled("trace") { return run(); }
/// # let ((), summary) = gpu_annotate::capture::measure(run).unwrap();
/// # assert_eq!(summary.get("engine", "kernels::matmul").unwrap().calls, 1);
/// ```
///
/// A plain function gets a push/pop range on its thread. An async function, or one that ends in an
/// async block, gets a start/end range from its first poll to its completion or cancellation.
///
/// # Options
///
/// [`mark!`](crate::mark), [`scope!`](crate::scope) and [`start!`](crate::start) take the same
/// options. An option's expression is evaluated only while a back end is listening.
///
/// | Option | Takes |
/// |---|---|
/// | first argument, or `name =` | Whatever `format_args!` takes, or a constant `&str`. The attribute's default is the last two segments of the function's path |
/// | `color =` | A CSS name, `"#76b900"`, an ARGB integer, or a [`Color`](crate::Color) |
/// | `domain =` | A constant `&str` |
/// | `category =` | A `&str` or a `u32` |
/// | `payload =` | An integer of up to 64 bits, a float or a bool |
/// | `fields(a = expr, b, %c, ?d)` | Numbers, bools and strings; `%` for `Display`, `?` for `Debug`. Borrowed, never moved |
/// | `level =` | `"info"` (the default), `"debug"` or `"trace"` |
/// | `stream =` | A [`&Stream`](crate::Stream) |
/// | `flow =` | A `u64`. Annotations that share it are joined by arrows |
/// | `handle =` | `#[range]` and `scope!` only: the name of a new variable for [`record!`](crate::record). It is `Copy`, and derefs to a [`Range`](crate::Range) |
/// | `sync` | Ranges only: wait for the device before the range ends |
/// | `per_poll` | Async functions only: a push/pop range for each poll |
/// | `process` | Plain functions only: a start/end range, which covers helper threads |
/// | `skip` | An item of an annotated impl block, trait or module: no range |
/// | `crate =` | This crate's path, if it is renamed or re-exported |
pub use gpu_annotate_macros::range;

/// Records a mark: a single point in time. It takes the options of [`range`](macro@crate::range).
///
/// ```
/// # gpu_annotate::capture::standby().unwrap();
/// # let run = || {
/// let step = 3;
/// gpu_annotate::mark!("step {step}", color = "red", fields(loss = 0.25));
/// # };
/// # if !gpu_annotate::status().is_compiled("trace") { return run(); }
/// # let ((), summary) = gpu_annotate::capture::measure(run).unwrap();
/// # assert_eq!(summary.get("", "step {step}").unwrap().calls, 1);
/// ```
#[macro_export]
macro_rules! mark {
    ($($options:tt)*) => { $crate::__private::mark! { ($crate) $($options)* } };
}

/// Opens a push/pop range that lasts until the end of the enclosing block. It takes the options of
/// [`range`](macro@crate::range).
///
/// ```
/// # gpu_annotate::capture::standby().unwrap();
/// # let run = || {
/// for i in 0..5 {
///     gpu_annotate::scope!("chunk", payload = i);
/// }
/// # };
/// # if !gpu_annotate::status().is_compiled("trace") { return run(); }
/// # let ((), summary) = gpu_annotate::capture::measure(run).unwrap();
/// # assert_eq!(summary.get("", "chunk").unwrap().calls, 5);
/// ```
///
/// The range is tied to its thread, so a future that holds one across `.await` is not `Send`. Use
/// [`start!`](crate::start) there.
#[macro_export]
macro_rules! scope {
    ($($options:tt)*) => { $crate::__private::scope! { ($crate) $($options)* } };
}

/// Opens a start/end [`Range`](crate::Range), which may overlap other ranges and end on any thread.
/// It takes the options of [`range`](macro@crate::range).
///
/// ```
/// let upload = gpu_annotate::start!("upload", domain = "engine");
/// std::thread::spawn(|| upload.end()).join().unwrap();
/// ```
#[macro_export]
macro_rules! start {
    ($($options:tt)*) => { $crate::__private::start! { ($crate) $($options)* } };
}

/// Adds fields to an open range, with the syntax of `fields(..)`. They are emitted when the range
/// ends. A later value replaces an earlier one of the same name.
///
/// The first argument is a [`Range`](crate::Range), a reference to one, or the variable declared by
/// the option `handle`. Like the fields, it is evaluated only while a back end is listening.
///
/// ```
/// use gpu_annotate::{range, record, start};
///
/// #[range(handle = call)]
/// async fn serve(prompt: &str) {
///     let tokens = prompt.split(' ').count();
///     record!(call, status = 200, tokens);
/// }
///
/// let upload = start!("upload");
/// record!(upload, outcome = ?Ok::<u32, ()>(4096));
/// ```
#[macro_export]
macro_rules! record {
    ($($fields:tt)*) => { $crate::__private::record! { ($crate) $($fields)* } };
}

/// Records a counter's value. It takes a constant name, an integer or a float, and the options
/// `domain`, `unit` and `level`. For a name built at run time, use [`Counter`](crate::Counter).
///
/// ```
/// # gpu_annotate::capture::standby().unwrap();
/// # let run = || {
/// let queue = [1, 2, 3];
/// gpu_annotate::counter!("queue depth", queue.len(), domain = "server", unit = "requests");
/// # };
/// # if !gpu_annotate::status().is_compiled("trace") { return run(); }
/// # let ((), summary) = gpu_annotate::capture::measure(run).unwrap();
/// # assert!(summary.to_string().contains("server: queue depth"));
/// ```
#[macro_export]
macro_rules! counter {
    ($($options:tt)*) => { $crate::__private::counter! { ($crate) $($options)* } };
}
