-- There are over 1,000 sequences and reading each takes a lock, so only the 1,000 likeliest to be full were read.
-- ko: 시퀀스가 1,000개를 넘고 하나 읽을 때마다 락이 필요해서, 찼을 가능성이 높은 1,000개만 읽었습니다.
-- fix: Name a table to read its own: `sequences {server} TABLE`.
-- fix-ko: 특정 테이블의 시퀀스는 `sequences {server} 테이블`로 확인하세요.
SELECT %(table)s IS NOT NULL OR count(*) <= 1000 FROM pg_sequence
