%TRIM ; Copies its input without the blanks and tabs at the ends of each line.
 ; The functions take off those, or the characters that they are given.
 new line
 for  read line quit:$zeof  write $$FUNC(line),!
 quit
FUNC(text,unwanted) quit $$L($$R(text,.unwanted),.unwanted)
L(text,unwanted) new kept
 set kept=$extract($translate(text,$$unwanted($get(unwanted))))
 quit $select(kept="":"",1:$extract(text,$find(text,kept)-1,$length(text)))
R(text,unwanted) quit $reverse($$L($reverse(text),.unwanted))
unwanted(given) quit $select(given="":" "_$char(9),1:given)
