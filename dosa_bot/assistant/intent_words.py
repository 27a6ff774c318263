"""The words by which `intents` tells one kind of question from another."""

import re

from dosa_bot.assistant.keywords import keywords

# Requests to act

REMEMBER = re.compile(
    r"(?<!you )\bremember\b(?! (?:what|when|why|how|if))|\b(?:note|jot|write) (?:that|this|it|down)\b"
    r"|\bkeep in mind\b"
    r"|\b(?:add|save|make|leave|take) (?:a |this |that |it )?(?:as a |to (?:the |our )?)?(?:note|runbook)"
    r"|(?:기억|메모|기록|저장)\s?(?:좀\s?)?(?:해(?![둔놓놨뒀])|하자|부탁)|적어\s?(?:둬|줘|놔|주)"
    r"|(?:노트|메모|기록|이력)\S*\s(?:좀\s)?(?:남겨(?![둔진놓])|추가)"
)
ACT = re.compile(
    r"\b(?:kill|terminate|mute|unmute|silence|snooze|suppress|shush|quiet down|extend|nuke|evict|kick (?:off"
    r"|out)|cancel(?! rates?))\b"
    r"|\b(?:end|stop|abort|drop|close|shut up|quiet|get rid of|clear|lift) (?:the |that |this |those "
    r"|all )?(?:\w+ )?(?:session|pid|query|blocker|alert|alarm|page|downtime|connection|txn|transaction)s?\b"
    r"|\b(?:turn|switch|shut) (?:off|on|back on|.{1,40} (?:off|back on))\b"
    r"|\b(?:disable|pause|re-?enable|resume) .{0,30}(?:alert|alarm|monitor)"
    r"|\b(?:create|make|add|set ?up|schedule|build|put)\b.{0,40}\b(?:dashboard|monitor|downtime|alert|alarm"
    r"|widget)s?\b"
    r"|\b(?:alert|page|notify) (?:me|us) (?:if|when)\b|^\W*(?:please |pls |can you )?(?:restart|reboot|fail ?over)\b"
    r"|죽여|죽이자|끊어|끊자|날려\s?[줘주버]|킬\s?(?:해|좀|부탁)|뮤트|음소거|연장"
    r"|[꺼켜]\s?(?:줘|주|줄|둬|놔|봐|버려)|끄자|조용히|잘라\s?[줘주]"
    r"|(?:알람|알림|경보|모니터)\S*\s.{0,20}(?:(?:꺼|끄기|off|오프|중지|해제)(?![가-힣a-z])|멈춰\s?[줘주]"
    r"|안\s?[오울]리?게)"
    r"|(?:종료|중단|취소|해제|정리|재시작|재부팅)\s?(?:좀\s?)?시켜"
    r"|(?:종료|중단|취소|해제|재시작|재부팅)\s?(?:좀\s?)?(?:해\s?[줘주줄]|부탁|해$)"
    r"|(?:세션|커넥션)\S*\s(?:좀\s)?정리해|(?:대시보드|모니터|다운타임|알람|위젯).{0,30}(?:만들어|생성|추가"
    r"|걸어|잡아|등록|설정해)"
)
# The same verbs, where they tell what happened, ask about it or forbid it.
NO_REQUEST = re.compile(
    r"(?:n't|\bdont|\bnot|\bnever|\bwho|\bdid \w+|\b(?:sho?u?l?d|shall|do) (?:i|we)(?: need to| have to)?"
    r"|\bsafe to|\bok to|\boom|\bif (?:i|we))[ -]\w+"
    r"|끊어[져졌지진짐질]|(?:죽여|끊어|꺼)도|(?:kill|뮤트|연장|음소거)\s?(?:[했된됐당돼되]|해도|하면|하지|중"
    r"|목록|걸[린려]|현황|상태)"
    r"|\b(?:why|how come)\b[^,.?;]*"
    r"|\bmute (?:list|status)|(?:생성|추가|등록)[된됐했]"
)
LIKEWISE = re.compile(
    r"\b(?:too|also|as well|same|instead|make (?:it|that)|more)\b|같이|똑같이|마찬가지|말고|더|까지"
    r"|으?로\s?(?:해|바꿔)"
)

# Trouble

FAILING = keywords(
    "cant reach|can't reach|unreachable|is taking|are taking|throwing|not working|늦어|늦음|다운됐|다운된|안 들어|"
    "slow|slowly|slowness|slowdown|sluggish|laggy|lagging|crawling|stuck|hang|hung|frozen|freezing|stall|choking|"
    "struggling|dying|died|dead|is down|went down|outage|incident|broken|awful|terrible|on fire|melting|"
    "unresponsive|not responding|timeout|timing out|time out|timed out|deadlock|crash|oom|restarted|rebooted|"
    "failover|failed over|killed|terminated|maxed|exhausted|saturated|pegged|too many|refused|can't connect|"
    "cant connect|cannot connect|leak|pile|piling|pileup|backed up|degraded|regression|regressed|latency|p99|p95|"
    "taking forever|takes forever|5xx|500s|502|503|504|wraparound|running out|is full|are full|almost full|filling|"
    "느려|느린|느림|느리|느렸|느립|버벅|굼떠|멈|먹통|뻗|죽었|죽은|죽음|죽어|죽네|장애|터졌|터짐|터진|터져|"
    "맛이 갔|맛갔|꽉|가득|고갈|"
    "타임아웃|데드락|교착|부하|지연|밀려|밀림|밀리|밀렸|밀린|끊겨|끊김|끊기|끊겼|끊어져|끊어졌|끊어지|안 붙|"
    "안 끝|응답이 없|응답 없|"
    "오래 걸|재시작됐|재시작된|재부팅됐|페일오버|누수|병목|레이턴시|접속이 안|접속 안|연결이 안|연결 안|렉|랙"
)
NO_FAILURE = re.compile(
    r"slow(?:est)? (?:quer|log|sql|statement)|느린\s?(?:쿼리|sql)|dead (?:tuple|row)|\w+_timeout"
    r"|(?:배송|결제|출고)\s?지연|timeout (?:setting|value|set)|타임아웃\s?(?:설정|값)"
)
METRIC = keywords(
    "cpu|memory|mem|ram|swap|iops|io|i/o|disk|storage|lag|behind|load|throughput|qps|tps|wait|metric|cache hit|"
    "hit ratio|temp file|alert|alarm|paged|performance|perf|error log|acu|network|"
    "씨피유|시피유|메모리|스왑|디스크|스토리지|대기|지표|메트릭|알람|경보|얼럿|성능|히트율|에러 로그|트래픽|"
    "사용률|로드"
)
NO_METRIC = re.compile(r"(?:배송|결제|승인|입금)\s?대기|[업운]로드|(?:on|of) disk")
WHY = keywords("why|cause|causing|culprit|what happened|왜|원인|이유|범인|때문|무슨 일|뭔 일")
WORRY = keywords(
    "full|low on|short of|stale|queue|queueing|blip|flapping|acting up|부족|모자|순단|불안|얼마 안 남|"
    "왜 이래|spike|spiking|spiky|surge|jump|high|climbing|growing|rising|dropped|dropping|error|fail|failure|"
    "wrong|bad|weird|odd|"
    "strange|off|issue|problem|trouble|hogging|eating|holding|long running|idle in|open|"
    "튀|튄|튐|치솟|급증|폭증|높|늘어|늘었|쌓|에러|오류|실패|문제|이상해|이상한|이상함|많아|많은데|물고|잡고|"
    "잡아먹|오래|안 돼|안 됨|안 되"
)
VERDICT = keywords("health|healthy|ok|okay|fine|normal|error|fail|problem|괜찮|정상|이상|에러|오류|실패|문제")
HEALTH = keywords(
    "hows|how is|how's|how was|how are|whats wrong|happened|seeing|health|healthy|ok|okay|fine|alright|어땠|"
    "이랬|all good|normal|status|going on|happening|up|down|alive|busy|doing|look|check|"
    "diagnose|investigate|is it the db|ignore|worry|recovered|better|compare|anything|changed|"
    "상태|괜찮|이상|어때|어떰|어떤가|정상|멀쩡|살아|살았|별일|점검|진단|체크|확인|봐 줘|봐 주|봐 봐|무시|"
    "바빠|바쁜|복구|나아|비교|배치"
)

# Facts to look up

CONCEPT = re.compile(
    r"\bwhat(?: is|'?s) an? |\bwhat (?:does|do) .{1,50} (?:mean|do)\W*$|\bhow (?:do|can|should) (?:i|we|you) "
    r"|\bhow to "
    r"|\bhow does .{1,50} work|\bdifference between\b|\bwhat can you\b|\bwhen should\b|\bbest practice"
    r"|\bexplain (?:what|how)\b"
    r"|\bwho are you\b|\bpros and cons\b|\bwhat(?: is|'?s) (?:mvcc|wal|toast|hot update|autovacuum|vacuum|bloat)\W*$"
    r"|차이(?:가|점이?|는)?\s?(?:[뭐머뭔먼]|무엇|설명|알려|\W*$)|개념|원리|무슨\s?(?:뜻|의미)|뭐\s?할\s?수|뭘\s?할\s?수"
    r"|하는\s?(?:법|방법)|장단점"
    r"|(?:[a-z]\s?[이가]|락이|이란|란\s?게|라는\s?게)\s?(?:[뭐머](?:야|예요|에요|임|죠|지|냐)|[뭔먼](?:가요|데)|무엇)"
)
FIX = keywords("fix|resolve|stop this|해결")
NOTES = keywords("note|runbook|노트|런북")
RECORDS = re.compile(
    r"\b(?:notes?|runbooks?|who owns|owner|documented|mutes|muted|downtimes?|silenced|support cases?|maintenance)\b"
    r"|\b(?:did we|have we|we last) (?:last )?(?:change|upgrade|do)"
    r"|노트|런북|적혀|문서|메모(?!리)|담당|작업\s?(?:이력|내역)|변경\s?(?:이력|내역)|바꿨|바꾼|다운타임|뮤트"
    r"|꺼져\s?있|꺼둔|꺼진|유지\s?보수"
)
SETTING = re.compile(
    r"\b(?:settings?|param(?:eter)?s?|config\w*|variables?|set to|version|instance (?:class|type|size)|uptime"
    r"|time ?zone)\b"
    r"|\b(?:max_\w+|\w+_(?:timeout|mem|size|buffers|level|mode|format)|innodb_\w+|autovacuum_\w+)(?![a-z])"
    r"|파라미터|파라메터|설정|버전|스펙|사양|인스턴스\s?(?:타입|클래스)|업타임|타임존"
)
CATALOGUE_REPORTS = {
    "overview": keywords("version|uptime|버전|업타임"),
    "settings": SETTING,
    "index_usage": keywords("unused index|index usage|never used|안 쓰는 인덱스|미사용 인덱스|인덱스 사용"),
    "bloat": keywords("bloat|블로트|단편화"),
    "vacuum": keywords("vacuum|autovacuum|dead tuple|dead row|베큠|배큠|버큠"),
    "slots": keywords("slot|슬롯"),
    "replication": keywords("replication|복제"),
    "table_sizes": keywords(
        "size|how much space|space used|how big|how large|biggest table|largest table|크기|용량|사이즈|큰 테이블"
    ),
    "indexes": keywords("index|indices|인덱스"),
    "columns": keywords("column|describe|structure|definition|컬럼|칼럼|구조"),
    "constraints": keywords("constraint|foreign key|primary key|fk|pk|제약|외래 키|기본 키"),
    "sequences": keywords("sequence|auto increment|시퀀스"),
    "triggers": keywords("trigger|트리거"),
    "routines": keywords("procedure|stored function|프로시저"),
    "roles": keywords("role|privilege|grant|superuser|db user|permission|권한|db 계정|계정 목록"),
    "extensions": keywords("extension|plugin|익스텐션|확장|플러그인"),
    "tables": keywords("tables|schema|partition|테이블 목록|테이블 리스트|테이블 뭐|스키마|파티션"),
}
CATALOGUE = re.compile("|".join(each.pattern for each in CATALOGUE_REPORTS.values()))
TABLE = keywords("table|view|databases|테이블|뷰|데이터베이스")
ROWS = re.compile(r"\b(?:rows?|records|row ?count)\b|몇\s?(?:건|행|줄|개|로우|row)|[행건]\s?수|로우|레코드")
ROUGHLY = keywords(
    "roughly|approx|approximate|approximately|about how|ballpark|estimate|ish|rough|or so|대략|대충|얼추|정도|쯤|추정"
)
FILTERED = re.compile(
    r"\b(?:where|with|today|yesterday|last|this|per|since)\b|오늘|어제|지난|이번|하루|커넥션|세션|별"
)

SCHEMA_CHANGE = re.compile(
    r"\b(?:add|drop|renam|chang|alter|creat|build|widen|remov|modify)\w*\b.{0,40}\b(?:column|index|constraint"
    r"|foreign key|not null)"
    r"|\b(?:ddl|alter|migration|schema change)(?![a-z])"
    r"|(?:컬럼|칼럼|인덱스|제약|fk).{0,20}(?:추가|삭제|변경|생성|만들|바꾸|바꿀|바꿔|지우|지워|지울|드랍|걸어"
    r"|걸려고|걸\s?건|늘리|늘려)|마이그레이션|스키마\s?변경"
)
IS_IT_SAFE = re.compile(
    r"(?:걸리|잠기|막히)(?:겠|나요|진 않)|(?:걸릴|잠길|막힐)까|"
    r"\b(?:safe|safely|risky?|ok(?:ay)? to|can (?:i|we)|(?:will|would) (?:it|this|that|\w+ing)|review|good time)\b"
    r"|도\s?(?:되|돼|됨|될|괜찮)|안전|위험|괜찮을|문제\s?없|걸릴까|걸리나|영향|검토|리뷰"
)
UNDER_WAY = re.compile(
    r"\b(?:stuck|hanging|since|after|still|is running|blocked|cancel|kill)\b|했는데|했더니|돌렸|이후|[뒤후]로"
    r"|중인|멈|안\s?끝"
)

# Application data

BUSINESS = keywords(
    "email|phone number|address|visitor|ticket|이메일|연락처|전화번호|주소|방문자|"
    "order|revenue|sale|sold|selling|customer|user|member|signup|sign up|signed up|payment|refund|product|"
    "item|amount|"
    "price|purchase|buyer|seller|subscriber|subscription|coupon|review|shipment|deliveries|delivery|invoice|cart|"
    "account|category|categories|gmv|aov|dau|mau|churn|retention|conversion|stock|spend|spent|booking|merchant|"
    "매출|주문|금액|결제|환불|회원|고객|가입|탈퇴|유저|사용자|상품|판매|팔린|구매|쿠폰|리뷰|배송|정산|재고|"
    "객단가|거래|수익|"
    "카테고리|전환율|장바구니|예약|구독|포인트|취소|가맹점|수수료"
)
COUNTED = re.compile(
    keywords(
        "how many|how much|count|number of|total|sum|average|avg|median|revenue|monthly|weekly|daily|hourly|per|"
        "top|most|best|"
        "breakdown|break down|distribution|share|rate|ratio|percent|percentage|trend|rank|ranking|growth|gmv|aov|"
        "dau|mau|"
        "몇 건|몇 명|몇 개|건수|개수|합계|총액|평균|매출|금액|얼마|순위|랭킹|상위|탑|제일|가장|비율|비중|분포|"
        "추이|통계|집계|객단가|가입자|판매량"
    ).pattern
    + r"|\bby (?!the way)[a-z]+|[가-힣]별(?![일거것])|[가-힣][율률]|\s수(?:[는가를좀]|\s?$|\s(?![있없]))|top\d"
)
LISTED = keywords(
    "list|show|find|give|get|pull|export|fetch|latest|recent|who|which|csv|목록|리스트|내역|조회|뽑아|보여|"
    "찾아|알려|추출"
)
CHART = keywords(
    "graph|chart|plot|draw|visualize|visualise|histogram|pie|그래프|차트|그려|그리고 특|시각화|도표|추이|"
    "trend|over time"
)
ANALYSIS = keywords(
    "analyze|analyse|analysis|insight|unusual|anomaly|anomalies|outlier|stand out|stands out|interesting|"
    "notable|pattern|"
    "interpret|takeaway|summarize|summarise|odd|weird|why|compare|분석|특이|인사이트|이상치|이상한|패턴|해석|"
    "눈에 띄|경향|시사점|요약|왜|비교"
)
REWORK = keywords(
    "only|instead|exclude|excluding|without|sort|group|split|break that|break it|break this|same|"
    "filter|빼고|제외|정렬|나눠|만 보|기준"
)

# Beside pasted SQL

RUN = keywords(
    "run|execute|result|output|return|fetch|csv|export|실행해|실행 좀|실행 부탁|돌려|결과|조회해|뽑아|날려"
)
PLAN = keywords(
    "explain|plan|index|slow|faster|speed up|tune|tuning|optimize|optimise|cost|scan|expensive|don't run|dont run|"
    "do not run|without running|not run|how long|실행 계획|플랜|인덱스|느려|느린|느림|느리|튜닝|최적화|"
    "풀스캔|빠르게|말고|하지 마|돌리지|오래"
)
INCIDENT_BESIDE_SQL = keywords(
    "stuck|hang|blocking|blocked|waiting|deadlock|cpu|멈|막혀|막고|대기|데드락|안 끝|락 걸려|락 걸린"
)
BESIDE_BARE_SQL = keywords("on|in|at|against|please|pls|this|이거|좀")

VAGUE = re.compile(
    r"(?:(?:hey|hi|can|could|you|u|please|pls|just|on|from|for|me|in|with|아|저기|혹시|좀|그|이)\b ?)*"
    r"(?:(?:do|handle|fix) (?:it|that|the thing|that thing|something|the usual)|(?:i have a |quick )?question"
    r"|(?:pull|get|show|give|i need)(?: me)? (?:some|the) (?:data|numbers|stuff|info)"
    r"|(?:(?:그때 |아까 |저번에? |전에 )?(?:그거|그것|저거|(?:말한|말씀드린|얘기한|부탁한) ?거)|뭐)"
    r" ?(?:좀 )?(?:해|처리해|부탁)\w*(?: 주\w+| 줘)?"
    r"|(?:데이터|자료|숫자) ?(?:좀 |하나 )?(?:뽑아|보여|필요)\w*(?: 주\w+| 줘)?"
    r"|(?:질문|문의|물어볼 ?게?) ?(?:하나 |좀 )?(?:있\w+|요|드\w+))"
    r"(?: (?:on|from|for|about|in|with|me|please|pls|again))*"
)
