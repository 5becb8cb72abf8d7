//! The parser for a list of options. It continues after a mistake, to report them all.

use super::rules::{self, starts_with_key, starts_with_word};
use super::{Kind, Options, fields, name, values};
use crate::tokens::expression;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Result, Token};

struct Reader {
    kind: Kind,
    options: Options,
    seen: Vec<String>,
}

impl Options {
    pub fn parse(kind: Kind, tokens: TokenStream) -> Result<Self> {
        let mut reader = Reader {
            kind,
            options: Self::default(),
            seen: Vec::new(),
        };
        let read_all = |input: ParseStream<'_>| reader.all(input);
        read_all.parse2(tokens)?;
        check_together(kind, &reader.options, &reader.seen)?;
        Ok(reader.options)
    }
}

impl Reader {
    fn all(&mut self, input: ParseStream<'_>) -> Result<()> {
        let mut errors: Option<Error> = None;
        let mut position = 0;
        while !input.is_empty() {
            if let Err(error) = self.one(input, position).and_then(|()| expect_end(input)) {
                match &mut errors {
                    Some(earlier) => earlier.combine(error),
                    None => errors = Some(error),
                }
                skip_rest_of_option(input)?;
            }
            input.parse::<Option<Token![,]>>()?;
            position += 1;
        }
        errors.map_or(Ok(()), Err)
    }

    fn one(&mut self, input: ParseStream<'_>, position: usize) -> Result<()> {
        let is_sample = position == 1 && self.kind == Kind::Counter && !starts_with_key(input);
        if is_sample {
            self.options.payload = Some(expression(input)?);
            return Ok(());
        }
        if position == 0 && !starts_with_option(input, self.kind) {
            self.seen.push("name".into());
            self.options.name = Some(name::parse(input, self.kind)?);
            return Ok(());
        }
        if !starts_with_key(input) && !starts_with_word(input) {
            let why = "expected an option such as `payload = ..`; the name comes first, and a format argument needs a `{}` in it";
            return Err(Error::new_spanned(expression(input)?, why));
        }
        let key = input.call(Ident::parse_any)?;
        self.check_key(&key)?;
        self.seen.push(key.to_string());
        self.option(&key, input)
    }

    fn check_key(&self, key: &Ident) -> Result<()> {
        let word = key.to_string();
        let name = self.options.name.as_ref();
        if name.is_some_and(|name| name.uses(&word)) && !rules::is_option(&word) {
            let why = format!("move the format argument `{word}` in front of the options");
            return Err(Error::new(key.span(), why));
        }
        rules::check_key(self.kind, key)?;
        if self.seen.contains(&word) {
            let why = format!("`{word}` is given twice; remove one");
            return Err(Error::new(key.span(), why));
        }
        Ok(())
    }

    fn option(&mut self, key: &Ident, input: ParseStream<'_>) -> Result<()> {
        let options = &mut self.options;
        let value = || expression(after_equals(key, input)?);
        match key.to_string().as_str() {
            "name" => options.name = Some(name::parse(after_equals(key, input)?, self.kind)?),
            "color" => options.color = Some(values::color(value()?)?),
            "domain" => options.domain = Some(values::constant_text("domain", value()?)?),
            "unit" => options.unit = Some(values::constant_text("unit", value()?)?),
            "category" => options.category = Some(values::category(value()?)?),
            "payload" => options.payload = Some(value()?),
            "stream" => options.stream = Some(value()?),
            "flow" => options.flow = Some(value()?),
            "handle" => options.handle = Some(values::handle(value()?)?),
            "level" => options.level = Some(values::level(&value()?)?),
            "fields" => options.fields = Some(fields::parse(key, input)?),
            "sync" => options.sync = Some(flag(key, input)?),
            "per_poll" => options.per_poll = Some(flag(key, input)?),
            "process" => options.process = Some(flag(key, input)?),
            "skip" => options.skip = Some(flag(key, input)?),
            "crate" => options.krate = Some(values::path(value()?)?),
            _ => unreachable!("the key was checked"),
        }
        Ok(())
    }
}

fn is_at_end(input: ParseStream<'_>) -> bool {
    input.is_empty() || input.peek(Token![,])
}

fn skip_rest_of_option(input: ParseStream<'_>) -> Result<()> {
    // Commas inside a value must not be taken for the next option.
    if input.parse::<Token![=]>().is_ok() && expression(&input.fork()).is_ok() {
        expression(input)?;
    }
    while !is_at_end(input) {
        input.parse::<TokenTree>()?;
    }
    Ok(())
}

fn expect_end(input: ParseStream<'_>) -> Result<()> {
    if is_at_end(input) {
        return Ok(());
    }
    Err(input.error("expected a comma between options"))
}

fn flag(key: &Ident, input: ParseStream<'_>) -> Result<Span> {
    if is_at_end(input) {
        return Ok(key.span());
    }
    let why = format!("`{key}` takes no value; write just `{key}`");
    Err(Error::new(key.span(), why))
}

fn after_equals<'a>(key: &Ident, input: ParseStream<'a>) -> Result<ParseStream<'a>> {
    if input.parse::<Token![=]>().is_ok() && !is_at_end(input) {
        return Ok(input);
    }
    let why = format!("`{key}` needs a value; write `{key} = ..`");
    Err(Error::new(key.span(), why))
}

/// Returns whether the first argument is an option and not the name.
///
/// Where the name is optional, a misspelt option counts too. A constant has capitals, so it does
/// not.
fn starts_with_option(input: ParseStream<'_>, kind: Kind) -> bool {
    if starts_with_key(input) {
        return true;
    }
    let word = match input.cursor().ident() {
        Some((word, _)) if starts_with_word(input) => word.to_string(),
        _ => return false,
    };
    let is_near_a_flag = rules::nearest_option(&word).is_some_and(rules::stands_without_equals);
    let is_misspelt = !kind.needs_name() && word == word.to_lowercase() && is_near_a_flag;
    is_misspelt || rules::is_option(&word) && word != "name"
}

/// Checks the rules that involve several options. `keys` lists the options that were given.
fn check_together(kind: Kind, options: &Options, keys: &[String]) -> Result<()> {
    if let Some(skip) = options.skip {
        if keys.len() > 1 && options.krate.is_none() {
            let why = "`skip` leaves no range for the other options; remove it or them";
            return Err(Error::new(skip, why));
        }
    }
    let missing = |message| Err(Error::new(Span::call_site(), message));
    match (kind, &options.name) {
        (Kind::Methods | Kind::Module, Some(name)) => {
            let why = rules::why_not(kind, "name").unwrap_or_default();
            Err(Error::new_spanned(name.tokens(), format!("a name {why}")))
        }
        (Kind::Counter, name) if name.is_none() || options.payload.is_none() => {
            missing("a counter needs a name and a value, as in `counter!(\"queue depth\", n)`")
        }
        (Kind::Mark | Kind::Scope | Kind::Start, None) => {
            missing("a name is needed: put one first, such as \"upload\"")
        }
        _ => Ok(()),
    }
}
