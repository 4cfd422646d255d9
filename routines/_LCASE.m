%LCASE ; Puts %S in lower case.
 set %S=$$FUNC($get(%S))
 quit
INT ; Asks for the text.
 new text
 read !,"Text: ",text,!
 write $$FUNC(text),!
 quit
FUNC(text) quit $zconvert(text,"L")
