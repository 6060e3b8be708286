-- Returns one scope's block, if it has one. Given a hold, it also ends the block and forbids
-- another for that long.
return function(keys, args)
  local hold = unpack('<d', args)
  local record = call('GET', keys[1])
  if not record then return end
  local since, ends, _, seen, expected = unpack('<' .. BLOCK, record, BLOCK_AT)
  if ends <= now then return end
  if hold > 0 then
    local sent, verified = unpack(COUNTS, record)
    call('SETRANGE', keys[1], '0', pack(COUNTS .. BLOCK, sent, verified, 0, 0, 0, 0, 0, now + hold, 0, 0))
    call('PEXPIRE', keys[1], KEEP)
  end
  return pack('<dddd', since, ends, seen, expected)
end
