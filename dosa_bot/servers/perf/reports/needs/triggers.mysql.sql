-- MySQL shows triggers only to an account with TRIGGER, which can also create and drop them.
-- ko: MySQL은 TRIGGER 권한이 있는 계정에만 트리거를 보여 주는데, 이 권한으로는 트리거를 만들고 지울 수도 있습니다.
-- fix: `dosa grants` leaves it out for that reason. Run SHOW TRIGGERS as an administrator.
-- fix-ko: 그래서 `dosa grants`는 이 권한을 주지 않습니다. 관리자 계정으로 SHOW TRIGGERS를 실행하세요.
SELECT EXISTS (SELECT 1 FROM information_schema.user_privileges WHERE %(is_mine)s AND privilege_type = 'TRIGGER')
    OR EXISTS (SELECT 1 FROM information_schema.schema_privileges
               WHERE %(is_mine)s AND %(chosen_schema)s LIKE table_schema AND privilege_type = 'TRIGGER')
    OR EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = 'sys')  -- Through a role
