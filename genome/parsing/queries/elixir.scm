(call
  target: (identifier) @_keyword
  (arguments . (alias) @name)
  (#match? @_keyword "^def(module|protocol)$")) @definition.module
(call
  target: (identifier) @_keyword
  (arguments . [(identifier) @name
                (call target: (identifier) @name)
                (binary_operator left: (call target: (identifier) @name) operator: "when")])
  (#match? @_keyword "^def(p|macrop?|guardp?|delegate)?$")) @definition.function

(call target: [(identifier) @call (dot right: (identifier) @call)])
[(identifier) (alias)] @reference
(call target: (identifier) @_keyword (arguments . (_) @import) (#match? @_keyword "^(alias|import|require|use)$"))
(comment) @comment
((unary_operator operand: (call target: (identifier) @_attribute)) @comment (#match? @_attribute "^(doc|spec|impl)$"))
