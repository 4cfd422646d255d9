dates ; Dates in four forms, ages and working days, and the check digits of cards, accounts and books.
 N SCALE,SEED,SUM,VALID,I,H,FM,DUE,CARD
 S SCALE=+$ZCMDLINE S:SCALE<1 SCALE=10
 S SEED=1066,(SUM,VALID)=0
 F I=1:1:SCALE*3000 D
 . S H=30000+$$RND(38000)_","_$$RND(86400),FM=$$HTFM(H),DUE=$$WORKDAY(+H,$$RND(15))
 . I $$FMTH(FM)'=H W "round trip fails for ",H,!
 . D MIX($$EXTERNAL(FM)),MIX($$ISO(FM)),MIX($ZD(DUE,"DAY DD MON YEAR")),MIX($$AGE(FM,3270101))
 . S CARD=4000000+$$RND(999999)_(10000000+$$RND(89999999)),CARD=CARD_$$LUHN(CARD)
 . D MIX(CARD),MIX($$IBAN("GB","WEST"_$E(CARD,3,16)))
 . S VALID=VALID+$$ISBN($E(CARD,7)_"-"_$E(CARD,8,10)_"-"_$E(CARD,11,15)_"-"_$E(CARD,16))
 W "dates ",SUM," ",VALID,!
 Q
 ;
HTFM(H) ; $HOROLOG to YYYMMDD.HHMMSS, with years from 1700
 N Y,M,D,S,LEN
 S Y=H\365.25+1841,D=H-$$DAYS(Y,1,1)+1 I D<1 S Y=Y-1,D=H-$$DAYS(Y,1,1)+1
 F M=1:1:12 S LEN=$P("31,28,31,30,31,30,31,31,30,31,30,31",",",M)+(M=2&$$LEAP(Y)) Q:D'>LEN!(M=12)  S D=D-LEN
 S S=$P(H,",",2)
 Q Y-1700*10000+(M*100)+D+(S\3600/100)+(S#3600\60/10000)+(S#60/1000000)
 ;
FMTH(X) N T S T=$E($P(X,".",2)_"000000",1,6)
 Q $$DAYS($E(X,1,3)+1700,+$E(X,4,5),+$E(X,6,7))_","_($E(T,1,2)*60+$E(T,3,4)*60+$E(T,5,6))
 ;
DAYS(Y,M,D) N P S P=Y-1
 Q Y-1841*365+(P\4)-(P\100)+(P\400)-446+$P("0^31^59^90^120^151^181^212^243^273^304^334","^",M)+(M>2&$$LEAP(Y))+D
 ;
LEAP(Y) Q Y#4=0&(Y#100'=0)!(Y#400=0)
AGE(BORN,ON) Q $E(ON,1,3)-$E(BORN,1,3)-($E(ON,4,7)<$E(BORN,4,7))
ISO(X) Q X\10000+1700_"-"_$E(X,4,5)_"-"_$E(X,6,7)_"T"_$TR($J(X#1*1000000,6)," ",0)
 ;
EXTERNAL(X) N Y S Y=$P("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"," ",$E(X,4,5))_" "_+$E(X,6,7)_", "_(1700+$E(X,1,3))
 S:X["." Y=Y_"@"_$E(X_0,9,10)_":"_$E(X_"000",11,12)
 Q Y
 ;
WORKDAY(H,N) ; N working days after H
 F  Q:'N  S H=H+1 I "23"'[(H#7) S N=N-1
 Q H
 ;
LUHN(X) N I,D,T S T=0
 F I=$L(X):-1:1 S D=$E(X,I) S:$L(X)-I#2=0 D=D*2 S T=T+$S(D>9:D-9,1:D)
 Q 10-(T#10)#10
 ;
IBAN(LAND,ACCT) N X,I,C,R S X=ACCT_LAND_"00",R=0
 F I=1:1:$L(X) S C=$E(X,I),R=R_$S(C?1U:$A(C)-55,1:C)#97
 Q LAND_$E(198-R,2,3)_ACCT
 ;
ISBN(X) N I,T S X=$TR(X,"-"),T=0 Q:X'?9N1(1N,1"X") 0
 F I=1:1:10 S T=11-I*$S($E(X,I)="X":10,1:$E(X,I))+T
 Q T#11=0
 ;
MIX(X) S SUM=SUM*31+$L(X)+$A(X,3)+$A(X,$L(X))#999983 Q
RND(N) S SEED=SEED*16807#2147483647 Q SEED\16#N
