is_visible = 'NO'
