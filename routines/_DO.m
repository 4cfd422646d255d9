%DO ; Turns %DO from decimal to octal, with at least %DL digits.
 set %DO=$$FUNC($get(%DO),$get(%DL,12))
 quit
INT ; Asks for the number.
 new digits
 read !,"Decimal: ",%DO,!,"Digits: ",digits,!
 set %DO=$$FUNC(%DO,$select(digits="":12,1:digits))
 quit
FUNC(number,digits) quit $$inBase^%DH(number,8,$get(digits,12))
