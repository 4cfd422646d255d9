%EXP ; Raises %I to the power %J.
 set %I=$$FUNC($get(%I),$get(%J))
 quit
INT ; Asks for the numbers.
 new number,power
 read !,"Power: ",power,!,"Number: ",number,!
 write number," raised to ",power," is ",$$FUNC(number,power),!
 quit
FUNC(number,power) quit number**power
