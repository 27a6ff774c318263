"""The wording of the rules on metrics. A summary may use {id} and {value}."""

from dosa_bot.language import Words

CPU = Words(ko="{id}의 CPU 사용률이 {value}까지 올랐습니다.", en="CPU on {id} reached {value}.")
CPU_NEXT = Words(
    ko="부하가 가장 큰 쿼리부터 줄이고, 그래도 부족하면 인스턴스를 키우세요.",
    en="Cut the heaviest statement first; move to a larger instance only if that is not enough.",
)
CAPACITY = Words(
    ko="{id}이(가) 서버리스 최대 용량의 {value}를 썼습니다.",
    en="{id} used {value} of its serverless capacity limit.",
)
CAPACITY_NEXT = Words(
    ko="부하가 가장 큰 쿼리를 줄이거나 클러스터의 최대 ACU를 높이세요.",
    en="Cut the heaviest statement, or raise the cluster's maximum ACUs.",
)
MEMORY = Words(
    ko="{id}의 가용 메모리가 {value}까지 줄었습니다.", en="Freeable memory on {id} fell to {value}."
)
MEMORY_NEXT = Words(
    ko="메모리가 바닥나면 엔진이 재시작됩니다. 커넥션 수와 세션별 메모리 설정을 줄이세요.",
    en="The engine restarts when it runs out. Cut connections and per-session memory settings.",
)
IOPS = Words(
    ko="{id}의 I/O가 볼륨 한도에 닿았습니다({value}).", en="I/O on {id} is at its volume's limit ({value})."
)
IOPS_NEXT = Words(
    ko="가장 많이 읽고 쓰는 쿼리를 찾아 줄이거나 프로비저닝된 IOPS를 높이세요.",
    en="Find the statement that reads or writes most, or raise the provisioned IOPS.",
)
CREDITS = Words(
    ko="{id}의 I/O 버스트 크레딧이 {value}까지 줄었습니다.", en="I/O burst credit on {id} fell to {value}."
)
VOLUME_CREDITS_NEXT = Words(
    ko="크레딧이 0이면 기본 속도로 제한됩니다. I/O를 줄이거나 스토리지를 gp3로 바꾸세요.",
    en="At zero the volume drops to its base speed. Cut the I/O, or change the storage to gp3.",
)
INSTANCE_CREDITS_NEXT = Words(
    ko="크레딧이 0이면 기본 속도로 제한됩니다. I/O를 줄이거나 EBS 대역폭이 더 큰 인스턴스로 바꾸세요.",
    en="At zero the instance drops to its base speed. Cut the I/O, or use a class with more EBS bandwidth.",
)
LATENCY = Words(
    ko="{id}의 스토리지 지연이 {value}까지 늘었습니다.", en="Storage latency on {id} reached {value}."
)
LATENCY_NEXT = Words(
    ko="IOPS와 처리량이 한도에 닿았는지 보고, 아니라면 AWS Health를 확인하세요.",
    en="See whether IOPS or throughput is at its limit; if neither is, look at AWS Health.",
)
LAG = Words(ko="{id}의 복제가 {value}까지 뒤처졌습니다.", en="{id} fell {value} behind its writer.")
LAG_NEXT = Words(
    ko="라이터의 대량 쓰기와 리더의 긴 쿼리를 확인하고, 최신 데이터가 필요한 읽기는 라이터로 보내세요.",
    en="Look for a write burst on the writer and a long query on the reader. Send fresh reads to the writer.",
)
BROKEN = Words(ko="{id}의 복제가 멈췄습니다.", en="Replication stopped on {id}.")
BROKEN_NEXT = Words(
    ko="리더의 오류 로그에서 원인을 확인하고, 복구될 때까지 읽기를 다른 곳으로 보내세요.",
    en="Read the replica's error log for the cause, and send its reads elsewhere until it is mended.",
)
WRAPAROUND = Words(
    ko="{id}의 가장 오래된 트랜잭션 ID 나이가 {value}입니다(한도 약 21억).",
    en="The oldest transaction id on {id} is {value} old, of about 2.1 billion.",
)
WRAPAROUND_NEXT = Words(
    ko="VACUUM을 막는 트랜잭션이나 슬롯을 정리한 뒤 가장 오래된 테이블부터 VACUUM 하세요.",
    en="Clear the transaction or slot that holds vacuum back, then vacuum the oldest tables.",
)
LOAD = Words(ko="{id}의 활성 세션이 {value}개까지 늘었습니다.", en="Active sessions on {id} reached {value}.")
LOAD_NEXT = Words(
    ko="가장 큰 대기 이벤트와 그 쿼리부터 살펴보세요.",
    en="Start from the main wait and the statement behind it.",
)
FULL_IN = Words(
    ko="{id}의 {space}이(가) {value} 남았고, 이 속도면 {left} 뒤에 가득 찹니다.",
    en="{id} has {value} of {space} left, and at this rate is full in {left}.",
)
NEARLY_FULL = Words(
    ko="{id}의 {space}이(가) {value}까지 줄었습니다.", en="Free {space} on {id} fell to {value}."
)
STORAGE = Words(ko="스토리지", en="storage")
LOCAL_STORAGE = Words(ko="로컬 스토리지", en="local storage")
STORAGE_NEXT = Words(
    ko="스토리지를 늘리고, 무엇이 커지는지(복제 슬롯, binlog, 임시 파일, 테이블) 확인하세요.",
    en="Add storage, and find what grows: a replication slot, binary logs, temporary files or a table.",
)
LOCAL_STORAGE_NEXT = Words(
    ko="임시 파일을 쓰는 쿼리와 로그 크기를 확인하세요. 로컬 스토리지는 인스턴스를 키워야만 늘어납니다.",
    en="Look for statements that write temporary files, and for large logs. Only a larger class has more.",
)

SINCE = Words(
    ko="{metric}: {start}부터 {length} 넘게 계속됨, 최악은 {at}",
    en="{metric}: since {start} ({length} so far), worst at {at}",
)
BETWEEN = Words(
    ko="{metric}: {start}부터 {end}까지({length}), 최악은 {at}",
    en="{metric}: from {start} to {end} ({length}), worst at {at}",
)
COMPARED = Words(
    ko="기간 평균 {mean}, 전일 대비 {day}, 전주 대비 {week}",
    en="Mean {mean} in the window; against the day before {day}, the week before {week}",
)
LIMIT = Words(ko="{size}의 한도: {limit}", en="{size} has {limit}")
VOLUME_LIMIT = Words(ko="볼륨 한도: {limit} IOPS", en="The volume allows {limit} IOPS")
TOP_WAIT = Words(ko="그때 부하의 {part}는 {name}", en="{part} of the load then was {name}")
TOP_SQL = Words(
    ko="그때 부하의 {part}는 이 쿼리: {name}", en="{part} of the load then was this statement: {name}"
)
FALLING = Words(
    ko="{at}까지 {watched} 동안 시간당 {rate}씩 감소",
    en="Falling by {rate} an hour over the {watched} up to {at}",
)
LOWEST = Words(ko="최저치는 {at}", en="Lowest at {at}")
ALLOCATED = Words(
    ko="현재 할당량 {size}, 자동 확장 여유 없음", en="{size} is allocated now, with no room to autoscale"
)
AUTOSCALES = Words(
    ko="현재 할당량 {size}, {limit}까지 자동 확장",
    en="{size} is allocated now, and autoscaling may raise it to {limit}",
)
