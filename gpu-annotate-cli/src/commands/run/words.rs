//! The words of the user's `GPU_ANNOTATE`, and the value that the command gets in its place.

pub struct Words(Vec<String>);

impl Words {
    pub fn from_environment() -> Self {
        let setting = std::env::var("GPU_ANNOTATE").unwrap_or_default();
        let words = setting.split(|c: char| !c.is_alphanumeric());
        let words = words.filter(|word| !word.is_empty());
        Self(words.map(str::to_lowercase).collect())
    }

    pub fn has(&self, wanted: &str) -> bool {
        self.0.iter().any(|word| word == wanted)
    }

    /// The word, if there is one, that limits recording to parts of the run.
    pub fn selective(&self) -> Option<&'static str> {
        ["standby", "ring"].into_iter().find(|word| self.has(word))
    }

    /// The command's `GPU_ANNOTATE`. It turns recording on, and lacks the words that would record
    /// nothing or make each process print a table.
    pub fn for_command(&self, is_under_nsys: bool) -> String {
        const DROPPED: [&str; 8] = [
            "off", "0", "false", "no", "none", "summary", "tree", "trace",
        ];
        let words = self.0.iter().map(String::as_str);
        let mut words: Vec<_> = words.filter(|word| !DROPPED.contains(word)).collect();
        // nsys obeys these two, and the library has nothing to do for them.
        words.retain(|word| !(is_under_nsys && ["nodes", "memory"].contains(word)));
        if words.is_empty() {
            words.push("auto");
        }
        if is_under_nsys && !words.contains(&"auto") {
            words.push("auto");
        } else if !is_under_nsys && self.selective().is_none() {
            words.push("trace");
        }
        words.join(",")
    }
}

#[cfg(test)]
mod tests {
    use super::Words;

    #[test]
    fn the_users_words_stay_unless_they_defeat_the_run() {
        for (given, expected, under_nsys) in [
            ("", "auto,trace", "auto"),
            ("off", "auto,trace", "auto"),
            ("trace summary tree", "auto,trace", "auto"),
            ("nvtx kernels", "nvtx,kernels,trace", "nvtx,kernels,auto"),
            (
                "kernels nodes memory",
                "kernels,nodes,memory,trace",
                "kernels,auto",
            ),
            ("ring", "ring", "ring,auto"),
        ] {
            let words = Words(given.split_whitespace().map(String::from).collect());
            assert_eq!(words.for_command(false), expected);
            assert_eq!(words.for_command(true), under_nsys);
        }
    }
}
