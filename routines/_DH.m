%DH ; Turns %DH from decimal to hexadecimal, with at least %DL digits.
 set %DH=$$FUNC($get(%DH),$get(%DL,8))
 quit
INT ; Asks for the number.
 new digits
 read !,"Decimal: ",%DH,!,"Digits: ",digits,!
 set %DH=$$FUNC(%DH,$select(digits="":8,1:digits))
 quit
FUNC(number,digits) quit $$inBase(number,16,$get(digits,8))
inBase(number,base,digits) ; A negative number is given as its complement.
 new negative,result
 set negative=number<0 set:number'?1.N number=number\1
 set result=$$convert($select(negative:-number-1,1:number),10,base)
 set result=$translate($justify(result,digits)," ",0)
 quit:'negative result
 quit $translate(result,"0123456789ABCDEF",$reverse($extract("0123456789ABCDEF",1,base)))
convert(text,from,to) ; Works a digit at a time, so any length is exact. It stops at the first that is not a digit.
 new carry,digit,i,place,result
 set digit=1,digit(1)=0,result=""
 for i=1:1:$length(text) set carry=$find("0123456789ABCDEF",$zconvert($extract(text,i),"U"))-2 quit:carry<0!(carry'<from)  do
 . for place=1:1 quit:place>digit&'carry  do
 . . set:place>digit digit=place,digit(place)=0
 . . set carry=digit(place)*from+carry,digit(place)=carry#to,carry=carry\to
 for place=digit:-1:1 set result=result_$extract("0123456789ABCDEF",digit(place)+1)
 quit result
