//! A program with random slips in it may fail, but mvm may not.

use crate::Sandbox;

/// It has no word from which a slip could make a loop, a wait, or a command that reaches beyond the store.
const PROGRAM: &str = r#"main set a=1,b(1,"x")=2.5,s="p^q^p" merge c=b,^A(1)=b write $order(b("")),$query(c),$get(^(2),3)
 set $piece(s,"^",2)=a*3,$extract(s,1,2)="pp" write $justify(a/3,8,2),$find(s,"^",2),s?1.E1"^"1.2A
 write $$twice(.a,4),$select(a>2:$fnumber(a,",",1),1:$char(65,66)),$text(+2),$stack(0,"PLACE")
 set n="b(1)" write @n@("x"),$name(@n,1),$qsubscript(n,1),$translate(s,"p","y"),$length(s,"^")
 xecute "new (a) set a(2)=a**2 kill a(2)" do:a last(5) if a#2 write a\2,-a
 tstart (a) set a=$increment(^A,2) trollback  zwrite c write *65,$zdate(60000),$data(^A(1)),!
 if 1 do
 . new x set (x,y)=1E3 quit:x<2  write x_y]]"1"
 quit
twice(x,y) set x=x+y quit x*2
last(y) zshow "S":y write $ascii(y("S",1),2),$reverse(y) quit
"#;
const EXTREMES: [&str; 9] = ["0", "-1", ".5", "32", "2147483648", "999999999999999999", "1E46", "-1E46", r#""""#];
const SLIPS: usize = 10;
/// Enters at every line, so that one error does not hide the rest.
const DRIVER: &str =
    r#"set $etrap="tro:$tl  set $ecode="""" quit:$quit 0 quit" for %=1:1:11 set (a,b,c)=2,s="p^q" do +%^mutant"#;

/// Puts extreme numbers in the place of numbers, and other words in the place of words.
fn mutant(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let is_mark = |character: char| !character.is_ascii_alphanumeric();
    let words: Vec<&str> = PROGRAM.split(is_mark).collect();
    let mut slipped = words.clone();
    for _ in 0..SLIPS {
        let word = &mut slipped[random.usize(..words.len())];
        *word = *random.choice(if word.parse::<u32>().is_ok() { &EXTREMES } else { &words[..] }).unwrap();
    }
    slipped.into_iter().zip(PROGRAM.matches(is_mark)).flat_map(<[&str; 2]>::from).collect()
}

#[test]
fn no_mutant_crashes_mvm_traced_or_not() {
    let sandbox = Sandbox::new();
    sandbox.write("mutant.m", PROGRAM).output(&["run", "mutant.m"]);
    for seed in 0..60 {
        let trace: &[&str] = if seed % 2 == 0 { &["--trace", "^PROF", "-q"] } else { &[] };
        let ran = sandbox.write("mutant.m", mutant(seed)).mvm(&[&["run"], trace, &["-x", DRIVER]].concat());
        assert!(ran.status <= 1 && !ran.stderr.contains("panicked"), "seed {seed}: {}\n{}", ran.stderr, mutant(seed));
    }
}
