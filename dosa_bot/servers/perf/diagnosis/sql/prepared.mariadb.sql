-- the names of prepared transactions
XA RECOVER
