return function(keys, args)
  remember(keys[1], unpack('<c6c6', args))
end
