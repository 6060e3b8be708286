-- Records how an admitted send ended: its code was entered, or it never left.

local CREDIT = 5 -- the debt that one verification repays, so one code in five must be entered

local function returnPasses(key, entered)
  local record = call('GET', key)
  if not record then return end
  local used, kept, ends = unpack(PASSES, record)
  if entered and kept == 0 then
    call('DEL', key)
  elseif not entered and used > 0 then
    call('SETRANGE', key, '0', pack(PASSES, used - 1, kept, ends))
  end
end

return function(keys, args)
  local entered = unpack('<B', args) == 1
  if #keys == 1 then return returnPasses(keys[1], entered) end

  local records = call('MGET', keys[1], keys[2], keys[3], keys[PREFIX], keys[COUNTRY])
  for level = 1, COUNTRY do
    if records[level] then
      local sent, verified, run, runVerified, score = unpack(COUNTS, records[level])
      if entered then
        verified = verified + 1
        runVerified = runVerified + 1
      else
        sent = max(sent - 1, 0)
        run = max(run - 1, 0)
      end
      if level >= PREFIX then score = max(score - (entered and CREDIT or 1), 0) end
      call('SETRANGE', keys[level], '0', pack(COUNTS, sent, verified, run, runVerified, score))
    end
  end
end
