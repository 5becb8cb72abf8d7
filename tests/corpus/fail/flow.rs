use gpu_annotate::{mark, record, scope, start};

fn send(_: impl Send) {}

pub fn moved(text: String) {
    drop(text);
    mark!("{text}"); //~ mark | borrow of moved value
}

pub fn consumed(text: String) -> String {
    mark!("a", payload = text.into_bytes().len());
    text //~ text | use of moved value
}

pub fn unset() {
    let n: u8;
    mark!("a", payload = n); //~ mark | isn't initialized
}

pub fn ended() {
    let range = start!("a");
    range.end();
    record!(range, a = 1); //~ record | borrow of moved value
}

pub fn outlived() {
    scope!("a", handle = call); //~ scope | dropped while borrowed
    std::thread::spawn(move || record!(call, a = 1));
}

pub const fn constant() {
    let _ = gpu_annotate::is_active(); //~ gpu_annotate | non-const function
}

pub fn futures() {
    send(async { scope!("a"); async {}.await }); //~ send | cannot be sent between threads
    send(async { let rc = std::rc::Rc::new(1); mark!("{rc}"); drop(rc); async {}.await }); //~ send | cannot be sent between threads
    send(async { { scope!("a"); } let _range = start!("b {}", std::rc::Rc::new(1)); async {}.await });
}

pub fn future_with_handle() {
    send(async { scope!("a", handle = _call); async {}.await }); //~ send | cannot be sent between threads
}
