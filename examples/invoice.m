invoice ; Bills a month of orders. It has one slow spot, which docs/guide.md finds and fixes.
 new order,billed,count
 kill ^demoItem,^demoOrder,^demoBill
 do stock(400),orders(250)
 set order="",(billed,count)=0
 for  set order=$order(^demoOrder(order)) quit:order=""  do
 . set billed=billed+$$bill(order),count=count+1
 do print(1)
 write !,count," invoices, ",$$money(billed)," billed",!
 quit
 ;
stock(items) ; The catalogue: code^name^price, with an index by code
 new id,code
 for id=1:1:items do
 . set code=$$code(id)
 . set ^demoItem(id)=code_"^"_$$name(id)_"^"_(id*37#2000+95/100)
 . set ^demoItem("code",code)=id
 quit
 ;
code(id) quit $char(65+(id#26))_"-"_(1000+id)
 ;
name(id) quit $piece("Gauze,Saline,Syringe,Splint,Suture,Gloves,Mask",",",id#7+1)_" size "_(id#9+1)
 ;
orders(orders) ; Each order has a customer, and lines of code^quantity
 new order,line,seed
 set seed=2027
 for order=1:1:orders do
 . set ^demoOrder(order)="Clinic "_$$random(.seed,40)
 . for line=1:1:$$random(.seed,8)+2 set ^demoOrder(order,line)=$$code($$random(.seed,400))_"^"_$$random(.seed,30)
 quit
 ;
random(seed,most) ; From 1 to most, and the same in every run
 set seed=seed*16807#2147483647
 quit seed#most+1
 ;
bill(order) ; Files an order's invoice, and returns its total
 new line,entry,item,quantity,amount,net,tax
 set line="",net=0
 for  set line=$order(^demoOrder(order,line)) quit:line=""  do
 . set entry=^demoOrder(order,line),quantity=$piece(entry,"^",2)
 . set item=^demoItem($$find($piece(entry,"^")))
 . set amount=$$cents(quantity*$piece(item,"^",3)*(1-$$discount(quantity))),net=net+amount
 . set ^demoBill(order,line)=$piece(item,"^",2)_"^"_quantity_"^"_amount
 set tax=$$cents(net*.0825),^demoBill(order)=net_"^"_tax
 quit net+tax
 ;
find(code) ; The id of the item with this code
 new id
 set id=0 for  set id=$order(^demoItem(id)) quit:'id  quit:$piece(^demoItem(id),"^")=code
 quit id
 ;
discount(quantity) ;
 if quantity'<24 quit .1
 if quantity'<12 quit .05
 quit 0
 ;
cents(amount) quit +$justify(amount,0,2)
 ;
money(amount) quit "$"_$fnumber(amount,",",2)
 ;
print(order) ;
 new line,entry,net,tax
 write "Invoice ",order," for ",^demoOrder(order),!
 set line=""
 for  set line=$order(^demoBill(order,line)) quit:line=""  do
 . set entry=^demoBill(order,line)
 . do row($justify($piece(entry,"^",2),3)_" x "_$piece(entry,"^"),$piece(entry,"^",3))
 set net=$piece(^demoBill(order),"^"),tax=$piece(^demoBill(order),"^",2)
 do row("Tax",tax),row("Total",net+tax)
 quit
 ;
row(title,amount) write ?2,title,?26,$justify($$money(amount),12),!
 quit
