-- the names of prepared transactions
-- ko: 준비된(XA) 트랜잭션의 이름
XA RECOVER CONVERT XID
