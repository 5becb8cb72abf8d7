use super::placeholders::Placeholders;
use super::{Kind, Options};

#[test]
fn placeholders_ask_for_what_format_would() {
    let cases: [(&str, usize, &[&str]); 10] = [
        ("{} {:?}", 2, &[]),
        ("{1} {}", 2, &[]),
        ("{:.*}", 2, &[]),
        ("{x:1$}", 2, &["x"]),
        ("{x:0$}", 1, &["x"]),
        ("{:>0w$.p$}", 1, &["w", "p"]),
        ("{:$<5} {:}>5}", 2, &[]),
        ("{{{x}}}", 0, &["x"]),
        ("{größe }", 0, &["größe"]),
        ("}", 0, &[]),
    ];
    for (format, positional, named) in cases {
        let named = named.iter().map(|name| name.to_string()).collect();
        assert_eq!(
            Placeholders::of(format),
            Placeholders {
                positional,
                named,
                plain: None
            },
            "{format}"
        );
    }
    assert_eq!(Placeholders::of("{{a}} é").plain.as_deref(), Some("{a} é"));
}

/// Random tokens cause no panic or hang, and their expansion always parses.
#[test]
fn any_tokens_expand_or_give_an_error() {
    const PIECES: &str = r##"name color domain category payload fields level stream flow unit handle sync per_poll process skip crate
        = = = , , , , x NAME self Self r#type "a" "{}" "{x}" "{é:é$}" "{" "{:" "{65535}" "#é1" "#12é34" "red" "debug" 1 -1
        99999999999 1.5 b"a" 'c' (a) (%a,?b) (a=) (a.b=%c,"k"=1) (1) (a(),) concat!("{}") format_args!("{}",1) () [] {} :: . ! % ? < > | & == =>"##;
    let pieces: Vec<_> = PIECES.split_whitespace().collect();
    let kinds = [Kind::Mark, Kind::Scope, Kind::Start, Kind::Counter];
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(5_000, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..rounds {
        let soup: Vec<_> = (0..random.usize(..9))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        let tokens: proc_macro2::TokenStream = soup.join(" ").parse().unwrap();
        accepted += usize::from(Options::parse(Kind::Function, tokens.clone()).is_ok());
        let item = crate::attribute::range(
            tokens.clone(),
            quote::quote!(
                async fn f(_: u8) {}
            ),
        );
        let statement =
            crate::statement::expand(kinds[random.usize(..4)], quote::quote!((krate) #tokens));
        assert!(syn::parse2::<syn::File>(item).is_ok(), "{tokens}");
        let record = crate::record::expand(quote::quote!((krate) #tokens));
        let block = quote::quote!({ { #statement } #record });
        assert!(syn::parse2::<syn::Block>(block).is_ok(), "{tokens}");
    }
    assert!(
        accepted > rounds / 10 && accepted < rounds / 2,
        "{accepted} accepted"
    );
}
