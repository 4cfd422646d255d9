textCallee do @label xecute "do "_label quit
who write "there " quit
