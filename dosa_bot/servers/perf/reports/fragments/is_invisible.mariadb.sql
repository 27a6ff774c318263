ignored = 'YES'
