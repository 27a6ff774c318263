"""A shop with declared and undeclared relations, and the data tools behind a real MCP session."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

from mcp import Client

from dosa_bot import tool_protocol
from dosa_bot.events import EVENT
from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.perf.connections import Fleet
from dosa_bot.servers.perf.data.tools import add_data_tools
from dosa_bot.servers.toolset import Toolset
from tests.servers.perf.client import SERVER, Answer

ORDERS = 3000
TABLES = [
    "customers (id int PRIMARY KEY, email varchar(80) NOT NULL UNIQUE, city varchar(20) NOT NULL)",
    "products (id int PRIMARY KEY, name varchar(80) NOT NULL, category_id int)",
    "categories (id int PRIMARY KEY, parent_id int, title varchar(80))",
    "orders (id int PRIMARY KEY, customer_id int NOT NULL, status varchar(20) NOT NULL, total int NOT NULL, "
    "ordered_at date NOT NULL, FOREIGN KEY (customer_id) REFERENCES customers (id))",
    "order_items (order_id int, product_id int, quantity int NOT NULL, PRIMARY KEY (order_id, product_id))",
    '"GiftCards" (id int PRIMARY KEY, "expiresAt" date, "customerId" varchar(20))',
    "tb_stl (stl_no int PRIMARY KEY, amt int)",
]
COMMENTS = {
    "postgresql": [
        "COMMENT ON TABLE tb_stl IS '파트너 정산내역'",
        "COMMENT ON COLUMN orders.total IS '주문 금액 (KRW)'",
        "ANALYZE",
    ],
    "mysql": [
        "ALTER TABLE tb_stl COMMENT '파트너 정산내역'",
        "ALTER TABLE orders MODIFY total int NOT NULL COMMENT '주문 금액 (KRW)'",
        "ANALYZE TABLE orders, customers",
    ],
}


async def create_shop(database):
    quote = "`" if database.engine == "mysql" else '"'
    customers = ", ".join(f"({n}, 'c{n}@example.com', '부산')" for n in range(10))
    orders = ", ".join(f"({n}, {n % 10}, 'paid', {n % 7}, '2026-0{1 + n % 3}-15')" for n in range(ORDERS))
    await database.execute(
        *(f"CREATE TABLE {table}".replace('"', quote) for table in TABLES),
        f"INSERT INTO customers VALUES {customers}",
        f"INSERT INTO orders VALUES {orders}",
        *COMMENTS[database.engine],
    )


@dataclass
class DataAnswer(Answer):
    is_whole: bool | None


@dataclass
class DataTools:
    client: Client
    fleet: Fleet

    async def call(self, tool, language="en", meta=None, **arguments):
        meta = {tool_protocol.WANT_EVENTS: True, tool_protocol.LANGUAGE: language, **(meta or {})}
        result = await self.client.call_tool(tool, {"server": SERVER, **arguments}, meta=meta)
        events = [EVENT.validate_python(event) for event in result.meta[tool_protocol.EVENTS]]
        return DataAnswer(result.content[0].text, events, result.is_error, result.meta.get("dosa/is_whole"))

    async def find(self, question, **arguments):
        """The text, without MySQL's backticks or PostgreSQL's quotes."""
        answer = await self.call("find_tables", question=question, **arguments)
        assert not answer.is_error, answer.text
        return answer.text.replace("`", "").replace('"', "")

    async def query(self, sql, **arguments):
        return await self.call("query_data", sql=sql, **arguments)


@asynccontextmanager
async def open_data_tools(url, read_rows=True, **perf):
    fleet = Fleet(parse_inventory({"servers": {SERVER: {"url": url, "read_rows": read_rows}}, "perf": perf}))
    toolset = Toolset("perf")
    add_data_tools(toolset, fleet)
    try:
        async with Client(toolset.server()) as client:
            yield DataTools(client, fleet)
    finally:
        await fleet.close()
