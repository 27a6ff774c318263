# Invented servers. Nothing connects to them.
timezone: Asia/Seoul
servers:
  order-prd:
    url: postgresql://dosa@commerce-main.cluster-c9x2.rds.example.com/orders
    aliases: [주문, 오더, orders]
    readers: {order-prd-ro: "postgresql://dosa@commerce-main.cluster-ro-c9x2.rds.example.com/orders"}
    aws: {region: ap-northeast-2, cluster: commerce-main}
    read_rows: true
  order-prd-02:
    url: postgresql://dosa@10.20.1.12/orders
  order-stg:
    url: postgresql://dosa@10.30.1.11/orders
  pay-prd:
    url: mysql://dosa@payments.db.example.com/pay
    aliases: [결제, payments]
    readers:
      pay-prd-ro1: mysql://dosa@payments-ro1.db.example.com/pay
      pay-prd-ro2: mysql://dosa@payments-ro2.db.example.com/pay
    datadog_scope: dbclusteridentifier:aurora-pg-gateway
    read_rows: true
  pay-stg:
    url: mysql://dosa@10.30.1.21/pay
  settle-prd:
    url: postgresql://dosa@10.20.1.31/settle
    aliases: [정산, billing]
    read_rows: true
  member-prd:
    url: mysql://dosa@10.20.1.41/member
    aliases: [회원]
    read_rows: true
  member-stg:
    url: mysql://dosa@10.30.1.41/member
    aliases: [회원]
  catalog-prd:
    url: postgresql://dosa@10.20.1.51/catalog
    aliases: [상품, 카탈로그]
    aws: {region: ap-northeast-2, instance: goods-db-1}
    read_rows: true
  delivery-prd:
    url: mysql://dosa@10.20.1.61/delivery
    aliases: [배송, shipping]
    read_rows: true
  analytics-dw:
    url: postgresql://dosa@10.20.9.10/dw
    aliases: [dw, warehouse]
    read_rows: true
  search-dev:
    url: postgresql://dosa@10.40.1.71/search
