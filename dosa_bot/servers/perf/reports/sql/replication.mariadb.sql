-- needs: activity
-- columns: source=Master_Host, replica, receiving=Slave_IO_Running, applying=Slave_SQL_Running
-- columns: lag_seconds=Seconds_Behind_Master, applier_errno=Last_SQL_Errno, applier_error=Last_SQL_Error
-- columns: receiver_error=Last_IO_Error
-- mask-message: applier_error
SHOW ALL SLAVES STATUS;
SELECT host AS replica FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'
