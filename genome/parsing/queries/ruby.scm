(method name: (_) @name) @definition.function
(singleton_method name: (_) @name) @definition.method
(class name: [(constant) @name (scope_resolution name: (_) @name)]) @definition.class
(module name: [(constant) @name (scope_resolution name: (_) @name)]) @definition.module

(superclass [(constant) @base (scope_resolution name: (_) @base)])
(call method: (identifier) @call)
[(identifier) (constant)] @reference
(call
  method: (identifier) @_require
  arguments: (argument_list . (string) @import)
  (#match? @_require "^(require|require_relative|load)$"))
(comment) @comment
