-- InnoDB's status
-- ko: InnoDB 상태
-- needs: activity
SHOW ENGINE INNODB STATUS
