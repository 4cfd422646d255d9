formula ; A rules engine: tokenize formulas, translate them to M by recursive descent, and XECUTE each on some rows.
 new scale,seed,sum,errors,rule,text,code,row,rec,result
 set scale=+$zcmdline set:scale<1 scale=10
 set seed=1729,(sum,errors)=0
 for rule=1:1:scale*800 do
 . set text=$$invent(3) set:rule#23=0 $extract(text,$length(text)\2)="("
 . set code=$$translate(text) if code="" set errors=errors+1 quit
 . for row=1:1:20 do
 . . set rec("age")=row*4,rec("weight")=50+(row*2.5),rec("dose")=rule#40/4,rec("visits")=row#6
 . . xecute code
 . . set sum=sum*31+(result#1000\1)#999983
 write "formula ",sum," ",errors,!
 quit
 ;
invent(depth) ; a formula as a user might type it
 new kind set kind=$$random($select(depth:9,1:2))
 if kind=0 quit $$random(400)+1/4
 if kind=1 quit $piece("age weight dose visits"," ",$$random(4)+1)
 if kind=2 quit "("_$$invent(depth-1)_")"
 if kind=3 quit "max("_$$invent(depth-1)_", "_$$invent(depth-1)_")"
 if kind=4 quit "if("_$$invent(depth-1)_" > "_$$random(90)_", "_$$invent(depth-1)_", 0)"
 if kind=5 quit $$invent(depth-1)_" / "_($$random(9)+1)
 quit $$invent(depth-1)_" "_$extract("+-*",kind-5)_" "_$$invent(depth-1)
 ;
translate(text) ; a line of M that sets result, or "" if the formula is malformed
 new token,at,bad,code
 do scan(text,.token) set at=1,bad=0,code=$$comparison()
 quit $select(bad!(at<token):"",1:"set result="_code)
 ;
scan(text,token) ;
 new i,c,start set i=1,token=0
 for  set c=$extract(text,i) quit:c=""  do
 . set start=i,i=i+1 quit:c=" "
 . if c?1(1N,1".") for i=i:1 quit:$extract(text,i)'?1(1N,1".")
 . if c?1L for i=i:1 quit:$extract(text,i)'?1L
 . set token($increment(token))=$extract(text,start,i-1),token(token,"kind")=$select(c?1L:"name",".0123456789"[c:"number",1:"sign")
 set token($increment(token))="end",token(token,"kind")="sign"
 quit
 ;
comparison() new code set code=$$terms() quit:'$$accept(">") code quit "("_code_">"_$$terms()_")"
terms() new code set code=$$factors() for  quit:"+-"'[token(at)  set code="("_code_$$take()_$$factors()_")"
 quit code
factors() new code set code=$$atom() for  quit:"*/"'[token(at)  set code="("_code_$$take()_$$atom()_")"
 quit code
atom() new kind,word,code set kind=token(at,"kind"),word=$$take()
 if kind="number" quit +word
 if word="(" set code=$$comparison() do expect(")") quit code
 if kind'="name" set bad=1 quit 0
 if '$$accept("(") quit "$get(rec("""_word_"""))"
 if $text(@("call"_word))="" set bad=1 quit 0
 do @("call"_word_"(.code)"),expect(")")
 quit code
callmax(code) set code="$$max^formula("_$$argument()_","_$$comparison()_")" quit
callif(code) set code="$select("_$$argument()_":"_$$argument()_",1:"_$$comparison()_")" quit
argument() new code set code=$$comparison() do expect(",") quit code
take() new word set word=token(at) set:at<token at=at+1 quit word
accept(word) quit:token(at)'=word 0 set at=at+1 quit 1
expect(word) set:'$$accept(word) bad=1 quit
 ;
max(x,y) quit $select(x>y:x,1:y)
random(n) set seed=seed*16807#2147483647 quit seed\16#n
