%OD ; Turns %OD from octal to decimal. A negative number gives "".
 set %OD=$$FUNC($get(%OD))
 quit
INT ; Asks for the number.
 read !,"Octal: ",%OD,!
 set %OD=$$FUNC(%OD)
 quit
FUNC(text) quit $select($extract(text)="-":"",1:$$convert^%DH(text,8,10))
