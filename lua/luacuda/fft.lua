return { functions = {}, methods = {} }
