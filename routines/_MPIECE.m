%MPIECE(text,delimiter,new) ; Replaces each run of a delimiter by one new one, and drops a run at the start.
 ; The delimiter is blanks and tabs unless it is given, and the new one is a blank.
 new i,last,piece,result
 if $get(delimiter)="" new delimiter set delimiter=" ",text=$translate(text,$char(9)," ")
 set result="",last=$length(text,delimiter)
 for i=1:1:last set piece=$piece(text,delimiter,i) set:piece'="" result=result_piece_$select(i<last:$get(new," "),1:"")
 quit result
