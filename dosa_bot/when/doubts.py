"""Words that speak of a time which cannot be worked out. Passing over one would give a wrong window."""

from dosa_bot.when.lengths import WORD_END

VAGUE = (
    "엊그제|엊그저께|며칠|몇 ?(?:분|시간|일|주|달|개월) ?(?:전|동안|간|만)|얼마 ?전|예전|저번에?(?! ?[주달]| ?.요일)"
    "|지난번|그날|그 ?전[날주달]|전날|다음 ?날|익일|(?:한두|두세|두어|서너) ?(?:시간|달|주)|반나절"
    "|[월연주]초|[월연]말|[초중하]순|[0-9]분기|[상하]반기|재작년|추석|설날|연휴|크리스마스"
    "|[출퇴]근 ?(?:시간|때|길|전|후)|이따가?|당분간|무기한"
    "|(?:few|couple(?: of)?|several) (?:min(?:ute)?|hour|day|week|month)s (?:ago|back)|a while (?:ago|back)"
    "|(?:last|past|next) (?:few|couple(?: of)?|several) (?:min(?:ute)?|hour|day|week|month)s"
    "|the other (?:day|night)|that (?:day|night)|(?:last|this) quarter|quarter (?:past|to)|fortnight"
    "|(?:end|start|beginning|middle) of(?= (?:the |last |this |next )?(?:day|week|month|year))|eod|eow"
    "|christmas|xmas|thanksgiving|black friday|new year'?s|further notice"
    "|(?:night|day|week|weekend|month) before last"
    "|(?:(?:five|ten|twenty|[0-9]{1,2}) past|(?:five|ten|twenty) to)(?= [0-9]{1,2}(?::| ?[ap]m))"
    "|(?:(?:early|mid|late)[ -]|(?:first|second|third|fourth) week of )"
    "(?:january|february|march|april|june|july|august|september|october|november|december)"
    f"|(?<=[월달] )(?:[초말]|(?:첫째?|둘째|셋째|넷째|마지막) ?주){WORD_END}"
)
# What is left of `2 nights ago` or `열다섯 시간 전`, whose count no other rule has read.
UNCOUNTED = (
    "(?:min(?:ute)?|hour|hr|night|day|weekend|week|month|year)s? ago"
    f"|[일이삼사오육칠팔구십백한두세네다섯여곱덟아홉열스물무]{{1,5}} ?(?:분|시간|일|주|달|개월) ?전{WORD_END}"
)
# Nothing by themselves, but they move the time beside them.
ZONES_NOT_KNOWN = (
    "[cmib][sd]t|a[cew][sd]t|nz[sd]t|ees?t|hkt|msk"
    "|(?:africa|america|asia|australia|europe|pacific)/[a-z_]+"
    "|(?:central|mountain|us|uk|london|berlin|paris|india|china|sydney|new york) time"
    "|(?<=[0-9m] )(?:my|your|their|server) time|서버 ?시[간각](?:으로| ?기준)"
    "|(?:미국|미 ?[동서]부|영국|런던|뉴욕|독일|유럽|중국|인도|베트남|호주|현지) ?시[간각](?:으로)?"
)
DAYS_NOT_KNOWN = (
    r"(?:당일|(?:0?[1-9]|1[0-2])\.(?:0?[1-9]|[12][0-9]|3[01])\.?|(?:0[1-9]|1[0-2])[0-3][0-9])"
    "(?= (?:새벽|아침|오전|오후|저녁|밤|[0-9]{1,2}(?:시(?!간)|:)))"
)
