%RANDSTR(length,ranges,codes,alphabet) ; A random string, which DO writes and $$ returns.
 ; Its characters are those in the FOR ranges that match the pattern codes. An alphabet that is
 ; passed by reference is filled in, and may be passed again in their place.
 new code,i,text
 if $get(alphabet)="" do
 . set alphabet=""
 . xecute "for code="_$get(ranges,"1:1:127")_" set:$char(code)?1"_$get(codes,"AN")_" alphabet=alphabet_$char(code)"
 set text="" for i=1:1:$get(length,8) set text=text_$extract(alphabet,$random($length(alphabet))+1)
 quit:$quit text
 write text
 quit
