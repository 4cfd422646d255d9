%HD ; Turns %HD from hexadecimal to decimal. A negative number gives "".
 set %HD=$$FUNC($get(%HD))
 quit
INT ; Asks for the number.
 read !,"Hexadecimal: ",%HD,!
 set %HD=$$FUNC(%HD)
 quit
FUNC(text) quit $select($extract(text)="-":"",1:$$convert^%DH(text,16,10))
