(function_declaration
  name: [(identifier) @name
         (dot_index_expression table: (_) @owner field: (_) @name)
         (method_index_expression table: (_) @owner method: (_) @name)]) @definition.function
(assignment_statement
  (variable_list . name: [(identifier) @name (dot_index_expression table: (_) @owner field: (_) @name)])
  (expression_list . value: (function_definition))) @definition.function
(field name: (identifier) @name value: (function_definition)) @definition.function

(function_call
  name: [(identifier) @call (dot_index_expression field: (_) @call) (method_index_expression method: (_) @call)])
(identifier) @reference
(function_call name: (identifier) @_require arguments: (arguments . (string) @import) (#eq? @_require "require"))
(comment) @comment
