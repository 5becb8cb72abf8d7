//! `--html`.

use super::screen::crowded;
use super::{MS, Script, h100};
use crate::support::{assert_line, command, with_file};
use std::path::Path;

const HOSTILE: &str = "</title></svg></table><script>document.title=1</script><img src=x>&amp;";

fn page_of(input: &Path) -> String {
    let outcome = command("report --html out.html").args([input]).succeed();
    std::fs::read_to_string(outcome.folder().join("out.html")).unwrap()
}

fn hostile_page() -> String {
    let mut script = Script::new();
    for _ in 0..6 {
        script.range(&format!("step {HOSTILE}"), |script| {
            script.compute(HOSTILE, MS);
            script.launch(HOSTILE, MS);
            script.wait();
        });
    }
    page_of(script.export.in_folder().path())
}

#[test]
fn the_page_has_the_overview_the_timeline_and_the_tables() {
    let page = page_of(&h100("nsys/starve"));
    assert_line(&page, &["`tokenize` runs while the GPU is empty"]);
    assert_line(&page, &[r#"class="starved""#, "<title>tokenize: 2.00 ms"]);
    assert_line(
        &page,
        &["<td>sample<td>99.9 ms<td>20<td>cuMemcpyDtoHAsync_v2"],
    );
    assert!(!page.contains("http:") && !page.contains("https:") && !page.contains("src="));
}

#[test]
fn names_stay_text() {
    let page = hostile_page();
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<img"));
}

#[test]
fn a_large_profile_gives_a_small_page() {
    let page = page_of(crowded(1500, 1).export.in_folder().path());
    assert!(page.len() < 2_000_000, "{}", page.len());
    assert_line(&page, &["more rows are left out"]);
}

#[test]
fn a_forgotten_name_does_not_overwrite_a_profile() {
    let profile = std::fs::read(h100("nsys/starve")).unwrap();
    let run = with_file(
        command("report --html a.sqlite.gz"),
        "a.sqlite.gz",
        &profile,
    );
    let outcome = run.args([h100("nsys/starve")]).finish();
    assert_line(&outcome.stderr, &["name the page to write"]);
    assert!(std::fs::read(outcome.folder().join("a.sqlite.gz")).unwrap() == profile);
}

/// The page is shown in a frame, so that a script outside it can look at what Chromium made of it.
#[cfg(feature = "vendor")]
#[test]
fn a_browser_draws_it_in_light_and_dark() {
    const PROBE: &str = r#"<iframe src="page.html" width="1200" height="900" onload="
        const page = this.contentDocument, style = getComputedStyle(page.body);
        const bar = page.querySelector('.timeline .named rect.starved').getBoundingClientRect();
        document.body.textContent = [style.backgroundColor, style.color, page.querySelectorAll('script, img').length,
            bar.width > 300 && bar.width < 600, page.documentElement.scrollWidth <= 1200,
            page.body.textContent.includes('<script>')].join('|')"></iframe>"#;
    let page = hostile_page();
    // Blink numbers the dark scheme 0.
    for (scheme, colours) in [
        (1, "rgb(255, 255, 255)|rgb(28, 33, 40)"),
        (0, "rgb(20, 24, 29)|rgb(232, 237, 242)"),
    ] {
        let run = gpu_annotate_tests::Run::program("chromium").within(120);
        let run = with_file(with_file(run, "page.html", &page), "probe.html", PROBE);
        let (probe, profile) = (run.path("probe.html"), run.path("profile"));
        // SAFETY: the call takes no arguments and cannot fail.
        let is_root = unsafe { libc::geteuid() } == 0;
        let options = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
                       --disable-sync --disable-quic --allow-file-access-from-files --dump-dom";
        let run = run
            .args(options.split(' '))
            .args(is_root.then_some("--no-sandbox"))
            .args([
                format!("--blink-settings=preferredColorScheme={scheme}"),
                format!("--user-data-dir={}", profile.display()),
                format!("file://{}", probe.display()),
            ]);
        assert_line(
            &run.succeed().stdout,
            &[&format!("<body>{colours}|0|true|true|true")],
        );
    }
}
