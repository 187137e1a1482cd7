(function_definition name: (identifier) @name) @definition.function
(class_definition name: (identifier) @name) @definition.class
(module (expression_statement (assignment left: (identifier) @name) @definition.variable))
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @definition.type

(class_definition
  superclasses: (argument_list
    [(identifier) @base
     (attribute attribute: (identifier) @base)
     (subscript value: [(identifier) @base (attribute attribute: (identifier) @base)])]))
(function_definition body: (block . (expression_statement . (string) @doc .)))
(class_definition body: (block . (expression_statement . (string) @doc .)))

(call function: [(identifier) @call (attribute attribute: (identifier) @call)])
(identifier) @reference
[(import_statement) (import_from_statement)] @import
(decorator) @decorator
(comment) @comment
