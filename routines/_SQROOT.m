%SQROOT ; Sets %Y to the square root of %X. That of a negative number has an "i" before it.
 set %Y=$$FUNC($get(%X))
 quit
INT ; Asks for numbers.
 new number
 for  read !,"The square root of: ",number quit:number=""  write " is: ",$$FUNC(number)
 quit
FUNC(number) new root
 quit:number<0 "i"_$$FUNC(-number)
 quit:'number 0
 ; A fractional power is good to 15 digits, and a step of Newton's method supplies the rest.
 set root=number**.5
 quit number/root+root/2
