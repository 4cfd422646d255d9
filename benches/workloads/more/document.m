document ; Long strings: build a letter of 30 KB, fill in its fields, wrap it, encode it in base 64 and compress it.
 N SCALE,SEED,SUM,ROUND,DOC,LINES,CODED,B64
 S SCALE=+$ZCMDLINE S:SCALE<1 SCALE=10
 S SEED=1455,SUM=0,B64="ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
 F ROUND=1:1:SCALE D
 . S DOC=$$DRAFT(30000),DOC=$$REPLACE(DOC,"|NAME|","Margaret O'Neill"),DOC=$$REPLACE(DOC,"|WARD|","Ward "_ROUND)
 . D CAPITALS(.DOC),WRAP(DOC,72,.LINES)
 . S CODED=$$ENCODE(DOC) I $$DECODE(CODED)'=DOC W "round trip fails",!
 . S SUM=SUM*31+LINES+$L(LINES(LINES\2))+$A(CODED,20000)+$L($$COMPRESS(DOC))+$$LONGEST(DOC)#999983
 W "document ",SUM,!
 Q
 ;
DRAFT(SIZE) N TEXT,WORDS
 S TEXT="",WORDS="the patient |NAME| was seen on |WARD| and reports that pain has improved since discharge with no fever or cough"
 F  Q:$L(TEXT)>SIZE  S TEXT=TEXT_$P(WORDS," ",$$RND(20)+1)_$S($$RND(12):" ",1:". ")
 Q TEXT
 ;
REPLACE(TEXT,OLD,NEW) N AT S AT=1
 F  S AT=$F(TEXT,OLD,AT) Q:'AT  S TEXT=$E(TEXT,1,AT-$L(OLD)-1)_NEW_$E(TEXT,AT,$L(TEXT)),AT=AT-$L(OLD)+$L(NEW)
 Q TEXT
 ;
CAPITALS(TEXT) N AT S AT=1
 F  S:$E(TEXT,AT)?1L $E(TEXT,AT)=$C($A(TEXT,AT)-32) S AT=$F(TEXT,". ",AT) Q:'AT
 Q
 ;
WRAP(TEXT,WIDTH,OUT) N CUT K OUT S OUT=0
 F  Q:TEXT=""  D
 . F CUT=WIDTH+1:-1:1 Q:" "[$E(TEXT,CUT)
 . S OUT=OUT+1,OUT(OUT)=$E(TEXT,1,CUT-1),TEXT=$E(TEXT,CUT+1,$L(TEXT))
 Q
 ;
LONGEST(TEXT) ; the most words in a sentence
 N I,N,MOST S MOST=0
 F I=1:1:$L(TEXT,". ") S N=$L($P(TEXT,". ",I)," ") S:N>MOST MOST=N
 Q MOST
 ;
ENCODE(X) N I,N,Y,PAD S Y="",PAD=-$L(X)#3,X=X_$E($C(0,0),1,PAD)
 F I=1:3:$L(X) S N=$A(X,I)*256+$A(X,I+1)*256+$A(X,I+2),Y=Y_$E(B64,N\262144+1)_$E(B64,N\4096#64+1)_$E(B64,N\64#64+1)_$E(B64,N#64+1)
 Q $E(Y,1,$L(Y)-PAD)_$E("==",1,PAD)
 ;
DECODE(X) N I,J,N,Y,PAD S Y="",PAD=$L(X,"=")-1,X=$TR(X,"=","A")
 F I=1:4:$L(X) D
 . S N=0 F J=0:1:3 S N=N*64+$F(B64,$E(X,I+J))-2
 . S Y=Y_$C(N\65536,N\256#256,N#256)
 Q $E(Y,1,$L(Y)-PAD)
 ;
COMPRESS(X) ; LZW, with two bytes to a code
 N CODE,NEXT,I,C,W,Y S (W,Y)=""
 F NEXT=0:1:255 S CODE($C(NEXT))=NEXT
 F I=1:1:$L(X) S C=$E(X,I) D
 . I $D(CODE(W_C)) S W=W_C Q
 . S Y=Y_$C(CODE(W)\256,CODE(W)#256),NEXT=NEXT+1,CODE(W_C)=NEXT,W=C
 Q Y_$C(CODE(W)\256,CODE(W)#256)
 ;
RND(N) S SEED=SEED*16807#2147483647 Q SEED\16#N
