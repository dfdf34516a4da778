variable "text" {
  type    = string
  default = "a"
}
variable "digits" {
  type    = string
  default = 2
}
variable "empty" {
  type    = string
  default = ""
}
variable "no_text" {
  type    = string
  default = null
}
variable "secret" {
  type      = string
  default   = "b"
  sensitive = true
}
variable "one" {
  type    = number
  default = "1"
}
variable "fraction" {
  type    = number
  default = -2.5
}
variable "no_number" {
  type    = number
  default = null
}
variable "yes" {
  type    = bool
  default = true
}
variable "no" {
  type    = bool
  default = "false"
}
variable "no_bool" {
  type    = bool
  default = null
}
variable "names" {
  type    = list(string)
  default = ["b", "a", 1]
}
variable "no_names" {
  type    = list(string)
  default = []
}
variable "null_names" {
  type    = list(string)
  default = null
}
variable "ports" {
  type    = list(number)
  default = [443, "80"]
}
variable "zones" {
  type    = set(string)
  default = ["b", "a", "b"]
}
variable "tags" {
  type    = map(string)
  default = { b = "x", a = 1 }
}
variable "sizes" {
  type    = map(any)
  default = { a = 1, c = 2 }
}
variable "null_tags" {
  type    = map(string)
  default = null
}
variable "record" {
  type    = object({ name = string, size = optional(number, 2), zone = optional(string) })
  default = { name = "a" }
}
variable "records" {
  type    = list(object({ name = string, tags = optional(list(string), ["t"]) }))
  default = [{ name = "b" }, { name = "a", tags = [] }]
}
variable "untyped_text" {
  default = "b"
}
variable "untyped_list" {
  default = ["a", 2]
}
variable "untyped_map" {
  default = { a = 1, name = "n" }
}
