-- A value that lapses at a stored time. With `replace` off, a live value is kept and returned.
return function(keys, args)
  local replace, ttl, value = unpack('<BdHc0', args)
  if replace == 0 then
    local stored = call('GET', keys[1])
    if stored then
      local lapses, at = unpack('<I6', stored)
      if lapses == 0 or lapses > now then return sub(stored, at) end
    end
  end
  if value == '' then
    if replace == 1 then call('DEL', keys[1]) end
  elseif ttl == 0 then
    call('SET', keys[1], pack('<I6', 0) .. value)
  else
    call('SET', keys[1], pack('<I6', now + ttl) .. value, 'PX', whole(ttl))
  end
end
