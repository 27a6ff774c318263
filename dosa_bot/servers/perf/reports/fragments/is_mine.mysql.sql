-- A condition on grantee.
replace(grantee, '''', '') = current_user()
