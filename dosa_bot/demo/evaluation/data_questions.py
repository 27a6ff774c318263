"""Questions about the shop's data, each with the SQL that gives its answer. The cases are model-labelled.

A question says what becomes of cancelled orders, so that it has one reading. A reference holds only the values
that every right answer has, and none that a tie could change.
"""

from dataclasses import dataclass

from dosa_bot.language import Language


@dataclass(frozen=True, slots=True)
class DataQuestion:
    name: str
    language: Language
    question: str
    reference: str
    wants_chart: bool = False


DATA_QUESTIONS = (
    DataQuestion(
        "data-count",
        "ko",
        "주문디비에 10만원 넘는 주문 몇건임? 취소된것도 포함",
        "SELECT count(*) FROM orders WHERE total > 100000",
    ),
    DataQuestion(
        "data-average",
        "en",
        "whats the avg amount of a paid order on order-prd",
        "SELECT avg(total) FROM orders WHERE status = 'paid'",
    ),
    DataQuestion(
        "data-last-month",
        "ko",
        "order-prd 지난달 매출 합계 얼마야 취소빼고",
        """SELECT sum(total) FROM orders WHERE status <> 'cancelled'
           AND date_trunc('month', ordered_at) = date_trunc('month', now()) - interval '1 month'""",
    ),
    DataQuestion(
        "data-join",
        "en",
        "how many cancelled orders do customers in Busan have, order-prd",
        """SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer_id
           WHERE o.status = 'cancelled' AND c.city = '부산'""",
    ),
    DataQuestion(
        "data-by-city",
        "ko",
        "주문디비 도시별 주문 건수좀 뽑아조 취소 포함해서",
        "SELECT c.city, count(*) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1",
    ),
    DataQuestion(
        "data-top-customers",
        "en",
        "top 5 customers by revenue on order-prd w/ amounts, paid orders only",
        "SELECT sum(total) FROM orders WHERE status = 'paid' GROUP BY customer_id ORDER BY 1 DESC LIMIT 5",
    ),
    DataQuestion(
        "data-never-cancelled",
        "ko",
        "주문디비 전체 고객중에 취소 한번도 안한사람 몇명?",
        """SELECT count(*) FROM customers c
           WHERE NOT EXISTS (SELECT FROM orders WHERE customer_id = c.id AND status = 'cancelled')""",
    ),
    DataQuestion(
        "data-units-sold",
        "en",
        "order-prd how many units did we sell of products priced 50000 or more, dont count cancelled orders",
        """SELECT sum(i.quantity) FROM order_items i JOIN products p ON p.id = i.product_id
           JOIN orders o ON o.id = i.order_id WHERE p.price >= 50000 AND o.status <> 'cancelled'""",
    ),
    DataQuestion(
        "data-monthly-chart",
        "ko",
        "주문디비 월별 주문 금액 취소빼고 전체기간 표랑 그래프로 보여줘",
        "SELECT date_trunc('month', ordered_at)::date, sum(total) FROM orders WHERE status <> 'cancelled' GROUP BY 1",
        wants_chart=True,
    ),
    DataQuestion(
        "data-city-chart",
        "en",
        "revenue by city on order-prd, paid only. table and a chart pls",
        """SELECT c.city, sum(o.total) FROM orders o JOIN customers c ON c.id = o.customer_id
           WHERE o.status = 'paid' GROUP BY 1""",
        wants_chart=True,
    ),
)
