import csv
import io

import pytest

from dosa_bot.figures import to_csv, unsupported_figures
from tests.figures.samples import table

EVIDENCE = [
    "session 4821 from 10.0.3.17 idle for 2h 5m, 37 waiters since 2027-01-02 03:14:15+09; lag 230s; digest 9f3a77c1d2e4",
    "size\tratio\tsales\tmean_ms\tage\n1610612736\t0.9372\t123456789.50\t1534.2\t00:47:10",
    "cpu 88.4%, 640 MB, queryid -8123456789012345678",
]


@pytest.mark.parametrize(
    "prose",
    [
        "Session 4821 (10.0.3.17) blocks 37 others for 2h 5m, or 125 minutes, about 2.1 hours.",
        "4821번 세션이 2시간 5분째, 지연 3분 50초 (약 4분, 3 minutes), 47분 경과",
        "1.5 GB, 1,536 MB, 1.6GB, 0.63 GB",
        "93.7%, 94 percent, 88%, 0.88",
        "1.2억, 1억 2,346만 원, 12,346만, 123M, 123.5 million, 123,456,790원, 120,000,000",
        "1.5s, 1,534 ms, digest 9f3a77c1, queryid -8123456789012345678",
        "12. two of 3 steps\n13) 2026년 11월 28일 오후 11시 45분, 2026-11, 23:59, Nov 28, in 2025, 25일에",
        "p99 on order-prd-02, db.r6g.16xlarge [[CHART t77]]\n```sql\nLIMIT 500\n```",
    ],
)
def test_what_follows_from_the_evidence(prose):
    assert unsupported_figures(prose, EVIDENCE) == []


@pytest.mark.parametrize(
    ("prose", "figure"),
    [
        ("pid 4820 blocks", "4820"),
        ("session `7`", "7"),
        ("from 10.0.3.1", "10.0.3.1"),
        ("38 waiters, yes 38", "38"),
        ("lag of 230 min", "230 min"),
        ("2시간 15분 동안", "2시간 15분"),
        ("640 GB", "640 GB"),
        ("매출 1.3억", "1.3억"),
        ("매출 1억 3,000만", "1억 3,000만"),
        ("up 5%", "5%"),
        ("14 waiters", "14"),
        ("queryid -8123456789012345679", "8123456789012345679"),
        ("digest 9f3a77c2", "9f3a77c2"),
    ],
)
def test_what_does_not(prose, figure):
    assert unsupported_figures(prose, EVIDENCE) == [figure]


def test_csv_cells_stay_text():
    risky = ["=1+1", "+82", "-1+2", "@SUM(A1)", "\t=1", " =1", "＝1", "01012345678", "1234567890123456789"]
    plain = ["-12.5", "-1e-05", "0", "0.5", '주문, "한글"\n둘째 줄']
    data = to_csv(table("=이름", *([cell] for cell in [*risky, *plain, None])))
    assert data.startswith(b"\xef\xbb\xbf")
    cells = [cell for (cell,) in csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))]
    assert cells == ["'=이름", *(f"'{cell}" for cell in risky), *plain, ""]
