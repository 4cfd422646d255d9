use super::check::check;
use super::source::Source;
use super::tree::*;
use super::*;

/// Pairs of GT.M's verdict and a line.
fn answers() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("answers.txt").lines().skip(1).map(|row| row.split_at(row.find(' ').unwrap()))
}

fn findings(routine: &str) -> Vec<String> {
    let show = |found: check::Finding| {
        let severity = if found.is_warning { "warning: " } else { "" };
        format!("{}:{}: {severity}{}", found.line, found.column, found.message)
    };
    check(&Source::from_bytes(routine.into()).unwrap()).into_iter().map(show).collect()
}

/// An expression as M, with the grouping that the parser found made plain.
fn show(expr: &Expr) -> String {
    let list = |all: &[Expr]| all.iter().map(show).collect::<Vec<_>>().join(",");
    let name = |name: Option<Name>| match name {
        None => String::new(),
        Some(Name::Literal(name)) => name.to_owned(),
        Some(Name::Indirect(atom)) => format!("@{{{}}}", show(atom)),
    };
    let entry = |entry: &EntryRef| {
        format!("{}+{}^{}", name(entry.label), entry.offset.map_or(String::new(), show), name(entry.routine))
    };
    match *expr {
        Expr::String(text) => format!("<{}>", String::from_utf8_lossy(text)),
        Expr::Number(text) => String::from_utf8_lossy(text).into(),
        Expr::Variable(Variable { base, subscripts }) => {
            let base = match *base {
                Base::Local(name) => name.to_owned(),
                Base::Global(name) => format!("^{name}"),
                Base::Naked => "^".to_owned(),
                Base::Indirect(atom) => name(Some(Name::Indirect(atom))),
                Base::Extended(name) => format!("^||{name}"),
            };
            if subscripts.is_empty() { base } else { format!("{base}({})", list(subscripts)) }
        }
        Expr::Special(special) => format!("${special:?}"),
        Expr::Unary(operator, operand) => format!("{operator:?}{{{}}}", show(operand)),
        Expr::Chain(first, rest) => {
            let step = |step: &Operation| {
                format!(" {}{:?} {}", if step.negated { "'" } else { "" }, step.operator, show(&step.operand))
            };
            format!("[{}{}]", show(first), rest.iter().map(step).collect::<String>())
        }
        Expr::Function(function, arguments) => format!("${function:?}({})", list(arguments)),
        Expr::Select(choices) => format!("$Select of {}", choices.len()),
        Expr::Text(place) => format!("$Text({})", entry(place)),
        Expr::Extrinsic(call) => format!("$${} with {:?}", entry(&call.entry), call.actuals.map(<[_]>::len)),
        Expr::Invalid(error) => error.code.mnemonic.to_owned(),
    }
}

#[test]
fn lines_get_the_verdict_of_gtm() {
    for (verdict, line) in answers() {
        let found = findings(line).join("\n");
        if verdict == "none" {
            assert!(found.is_empty() || found.contains("warning"), "{line}: {found}");
        } else {
            assert!(found.ends_with(&format!("[{verdict}]")), "{line}: {found}, not {verdict}");
        }
    }
}

#[test]
fn expressions_group_as_in_m() {
    for (text, grouped) in [
        ("1+2*-3", "[1 Add 2 Multiply Minus{3}]"),
        ("a>=b<=c']]d'&e", "[a 'Less b 'Greater c 'SortsAfter d 'And e]"),
        (r#""a""b"_"""""#, r#"[<a"b> Concat <">]"#),
        ("@@x@(1)", "@{@{x}(1)}"),
        ("@x(1)@(2)+1", "[@{x(1)}(2) Add 1]"),
        ("(@x)", "[@{x}]"),
        (r#"x?1.3N1"("1(1A,.E)!y'?@p"#, r#"[x Matches <1.3N1"("1(1A,.E)> Or y 'Matches p]"#),
        ("$$@f^@(r)(1,.a,)+1", "[$$@{f}+^@{r} with Some(3) Add 1]"),
        ("@$$01^r()", "@{$$01+^r with Some(0)}"),
        ("$t(@a+$$f^r^@b)", "$Text(@{a}+$$f+^r with None^@{b})"),
        (r#"^|a]b|g(1)[^["u",v]h"#, "[^||g(1) Contains ^||h]"),
        ("$zparse(a,,b)", "$ZParse(a,<>,b)"),
        ("$zp(^(1))_$zpi(a,b)_$zincr(a)", "[$ZPrevious(^(1)) Concat $Piece(a,b) Concat $Increment(a)]"),
        ("$s_$st_$zs_$zt_$s(1:2)", "[$Storage Concat $Stack Concat $ZStatus Concat $ZTrap Concat $Select of 1]"),
        (r#"$zu(1,") ")+$zkey+$nosuch"#, "[INVFCN Add UNIMPLOP Add INVSVN]"),
        ("a234567890123456789012345678901234", "a234567890123456789012345678901"),
    ] {
        assert_eq!(show(&parse_expression(&Bump::new(), text.as_bytes()).unwrap()), grouped);
    }
}

#[test]
fn a_line_has_a_label_formals_and_dots() {
    let arena = Bump::new();
    let label = parse_line(&arena, b"007:(a,%b)\tquit").label.unwrap();
    assert_eq!((label.name, label.formals, label.is_local), ("007", Some(&["a", "%b"][..]), true));
    let line = parse_line(&arena, b"x . .\t.w 1");
    assert_eq!((line.level, line.commands.len()), (3, 1));
    for empty in ["", ";x", "x;y", " \t", " . ;x"] {
        assert!(parse_line(&arena, empty.as_bytes()).commands.is_empty());
    }
}

#[test]
fn trailing_blanks_and_comments_change_nothing() {
    let arena = Bump::new();
    for command in ["quit", "do", "h", "kill", "for", "q:x", "w 1", "w x?1N"] {
        let plain = format!("{:?}", parse_commands(&arena, command.as_bytes()));
        assert!(!plain.contains("Invalid"));
        for end in [" ", "\t", "  \t", ";c", " ;c", "\t;c"] {
            assert_eq!(format!("{:?}", parse_commands(&arena, format!("{command}{end}").as_bytes())), plain);
        }
    }
}

#[test]
fn a_bad_command_spares_those_before_it_except_a_loop() {
    let arena = Bump::new();
    let actions = |text: &'static str| -> Vec<Action> {
        parse_commands(&arena, text.as_bytes()).iter().map(|command| command.action).collect()
    };
    assert!(matches!(actions("i x w 1 s y=( w 2")[..], [Action::If(_), Action::Write(_), Action::Invalid(_)]));
    assert!(matches!(actions("w 1 f  w 2 s y=(")[..], [Action::Write(_), Action::Invalid(_)]));
    for guarded in [r#"bogus:0 " " h"#, "zstep into h", "s *a=b h", "d &a.b(1) h", "o:0 5:(1:2) h", "u:0 5:(a,b) h"] {
        assert!(matches!(actions(guarded)[..], [Action::Unsupported(_), Action::Halt(None)]), "{guarded}");
    }
}

#[test]
fn only_a_whole_argument_is_indirect() {
    let arena = Bump::new();
    let parse = |verb, text: &'static str| parse_arguments(&arena, verb, text.as_bytes()).unwrap();
    use Argument::{Direct, Indirect};
    assert!(matches!(parse(Verb::Write, "@a,@a+1,(@a)"), Action::Write([Indirect(_), Direct(_), Direct(_)])));
    assert!(matches!(parse(Verb::Write, "!#?5"), Action::Write([_, _, Direct(Write::Tab(_))])));
    assert!(matches!(parse(Verb::Do, "@a(1),@a:b,@(a)(5)"), Action::Do([Indirect(_), Direct(_), Direct(_)])));
    assert!(matches!(parse(Verb::Set, "@a,@a=1 ;c"), Action::Set([Indirect(_), Direct(_)])));
    assert!(matches!(parse(Verb::Lock, "@a,+@a,@a:1"), Action::Lock([Indirect(_), Direct(_), Direct(_)])));
    assert!(matches!(parse(Verb::ZWrite, "a(,1,)"), Action::ZWrite([Direct(ZWrite::Nodes(_, [_, _]))])));
    assert!(matches!(parse(Verb::Write, ""), Action::Write([])));
}

#[test]
fn bad_indirection_gets_the_code_of_gtm() {
    let arena = Bump::new();
    for (text, code) in [("", Code::VAREXPECTED), ("1a", Code::VAREXPECTED), ("a b", Code::INDEXTRACHARS)] {
        assert_eq!(parse_variable(&arena, text.as_bytes()).unwrap_err().code, code);
    }
    assert_eq!(parse_arguments(&arena, Verb::Write, b"1)").unwrap_err().code, Code::INDEXTRACHARS);
    assert_eq!(parse_arguments(&arena, Verb::Lock, b"").unwrap_err().code, Code::LKNAMEXPECTED);
    assert_eq!(parse_entry_ref(&arena, b"").unwrap_err().code, Code::TEXTARG);
    assert_eq!(parse_parameters(&arena, b"(width=80:nowrap)").unwrap().len(), 2);
}

#[test]
fn any_depth_parses_up_to_the_length_limit() {
    let arena = Bump::new();
    for deep in ["(".repeat(4000) + "1" + &")".repeat(4000), "-".repeat(8000) + "1", "@".repeat(8000) + "x"] {
        assert!(parse_expression(&arena, deep.as_bytes()).is_ok());
    }
    assert!(parse_expression(&arena, &[b'1'; MAX_LINE]).is_ok());
    assert_eq!(parse_expression(&arena, &[b'1'; MAX_LINE + 1]).unwrap_err().code, Code::INDRMAXLEN);
    let long = format!("kept w {}", "1".repeat(MAX_LINE));
    let line = parse_line(&arena, long.as_bytes());
    assert!(line.label.is_some() && matches!(line.commands, [Command { action: Action::Invalid(_), .. }]));
}

#[test]
fn check_says_where_and_why() {
    let routine = "a do\n . w 1\n\n . w 2\n . w (\na w \"é\",(1 w 2\n w $zpeek(1)\n w $p(1)\nf(x,x) q\n";
    assert_eq!(
        findings(routine),
        [
            "4:2: warning: nothing can reach this dot line: a blank or comment line with fewer dots ends a block",
            "5:7: warning: expected an expression, but the code ends [EXPR]",
            "6:1: warning: the label a is already on line 1",
            "6:11: expected `)`, but a blank ends the command [RPARENMISSING]",
            "7:4: warning: mvm does not support the function $zpeek [UNIMPLOP]",
            "8:4: $p takes at least 2 arguments [COMMA]",
            "9:5: x is in the formal list twice [MULTFORMPARM]",
        ]
    );
}

#[test]
fn no_text_panics() {
    let seeds: Vec<&[u8]> = answers().map(|(_, line)| line.as_bytes()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut arena = Bump::new();
    for _ in 0..3000 {
        let mut text = seeds[random.usize(..seeds.len())].to_vec();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..=text.len());
            let donor = seeds[random.usize(..seeds.len())];
            match random.u8(..4) {
                0 => text.insert(at, random.u8(..)),
                1 => text.insert(at, donor[random.usize(..donor.len())]),
                2 => drop(text.drain(at..text.len().min(at + random.usize(1..4)))),
                _ => drop(text.splice(at.., donor[random.usize(..donor.len())..].iter().copied())),
            }
        }
        arena.reset();
        for command in parse_line(&arena, &text).commands {
            if let Action::Invalid(error) | Action::Unsupported(error) = command.action {
                assert!(error.column <= text.len() && !error.message.is_empty());
            }
        }
        let part = &text[random.usize(..=text.len())..];
        let verb = [Verb::Do, Verb::Lock, Verb::Open, Verb::Set, Verb::Write, Verb::ZWrite][random.usize(..6)];
        let _ = (parse_commands(&arena, part), parse_arguments(&arena, verb, part), parse_expression(&arena, part));
        let _ = (parse_variable(&arena, part), parse_entry_ref(&arena, part), parse_parameters(&arena, part));
    }
}
