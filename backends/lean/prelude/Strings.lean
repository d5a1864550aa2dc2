namespace Js

def startsWith (text part : Js.String) : Bool := part.isPrefixOf text
def endsWith (text part : Js.String) : Bool := part.isSuffixOf text

/-- `text.indexOf(part)` -/
def search (text part : Js.String) : Int :=
  if part.isPrefixOf text then 0 else match text with
    | [] => -1
    | _ :: rest => if search rest part < 0 then -1 else search rest part + 1

def includes (text part : Js.String) : Bool := 0 ≤ search text part
def charCodeAt (text : Js.String) (i : Int) : Int := (get text i % 65536 : Nat)

def join (separator : Js.String) : List Js.String → Js.String
  | [] => []
  | [part] => part
  | part :: parts => part ++ separator ++ join separator parts

/-- What `for...of` yields: surrogate pairs whole, every other unit alone. -/
def codePoints : Js.String → List Js.String
  | [] => []
  | [unit] => [[unit]]
  | high :: low :: rest =>
    if high / 1024 = 54 ∧ low / 1024 = 55 then [high, low] :: codePoints rest else [high] :: codePoints (low :: rest)

def digits (n : Nat) : Js.String := (Nat.toDigits 10 n).map Char.toNat
def toString (n : Int) : Js.String := if n < 0 then 45 :: digits n.natAbs else digits n.natAbs

theorem startsWith_iff : startsWith text part = true ↔ part <+: text := List.isPrefixOf_iff_prefix
theorem endsWith_iff : endsWith text part = true ↔ part <:+ text := List.isSuffixOf_iff_suffix

theorem search_spec (text part : Js.String) :
    (search text part = -1 ∧ ¬part <:+: text) ∨
    (0 ≤ search text part ∧ search text part + part.length ≤ text.length ∧ part <:+: text) := by
  induction text with
  | nil => cases part <;> simp [search]
  | cons x rest ih =>
    rw [search, List.infix_cons_iff]; simp only [List.isPrefixOf_iff_prefix]
    have := @List.IsPrefix.length_le _ part (x :: rest)
    split <;> generalize (part <+: x :: rest) = here, (part <:+: rest) = later at * <;> grind
grind_pattern search_spec => search text part

theorem includes_iff : includes text part = true ↔ part <:+: text := by
  have := search_spec text part
  unfold includes; generalize (part <:+: text) = found at *; grind

theorem search_unit (text : Js.String) (unit : Nat) : search text [unit] = indexOf text unit := by
  induction text with
  | nil => simp [search]
  | cons x rest ih => rw [search, ih]; by_cases h : unit = x <;> simp [indexOf, findIndex, h, Ne.symm] <;> rfl

theorem infix_unit (text : Js.String) (unit : Nat) : [unit] <:+: text ↔ unit ∈ text := by
  induction text <;> simp_all [List.infix_cons_iff]

theorem prefix_parts (part text : Js.String) : part <+: text → part ++ text.drop part.length = text :=
  List.prefix_iff_eq_append.1
grind_pattern prefix_parts => part <+: text where gen < 1

@[simp, grind =] theorem flatten_codePoints (text : Js.String) : (codePoints text).flatten = text := by
  fun_induction codePoints text <;> simp_all

@[grind →] theorem mem_codePoints {text : Js.String} : point ∈ codePoints text → 1 ≤ point.length ∧ point.length ≤ 2 := by
  fun_induction codePoints text <;> grind

theorem length_codePoints (text : Js.String) : (codePoints text).length ≤ text.length := by
  fun_induction codePoints text <;> grind
grind_pattern length_codePoints => codePoints text

private theorem mem_digits {unit n : Nat} (h : unit ∈ digits n) : 48 ≤ unit ∧ unit ≤ 57 := by
  obtain ⟨c, member, rfl⟩ := List.mem_map.1 h
  simpa [Char.isDigit, UInt32.le_iff_toNat_le] using Nat.isDigit_of_mem_toDigits (by decide) (by decide) member

private theorem digits_injective (h : digits a = digits b) : a = b := by
  have same : Nat.toDigits 10 a = Nat.toDigits 10 b := (List.map_inj_right fun _ _ h => Char.toNat_inj.1 h).1 h
  rw [← Nat.ofDigitChars_ten_toDigits (n := a), same, Nat.ofDigitChars_ten_toDigits]

@[grind →] theorem mem_toString : unit ∈ toString n → (48 ≤ unit ∧ unit ≤ 57) ∨ (unit = 45 ∧ n < 0) := by
  have := @mem_digits unit n.natAbs
  unfold toString; grind

@[simp] theorem toString_inj : toString a = toString b ↔ a = b := by
  refine ⟨?_, congrArg _⟩
  have := @digits_injective a.natAbs b.natAbs; have := @mem_digits 45 a.natAbs; have := @mem_digits 45 b.natAbs
  unfold toString; grind
grind_pattern toString_inj => toString a, toString b

theorem length_toString_le (n : Int) (width : Nat) (_ : 0 < width) (_ : n.natAbs < 10 ^ width) :
    (toString n).length ≤ width + if n < 0 then 1 else 0 := by
  have := (@Nat.length_toDigits_le_iff 10 n.natAbs width (by decide) ‹_›).2 ‹_›
  unfold toString digits; split <;> simpa

theorem length_toString (n : Int) : 1 ≤ (toString n).length ∧ (0 ≤ n →
    (n < 10 → (toString n).length ≤ 1) ∧ (n < 100 → (toString n).length ≤ 2) ∧ (n < 1000 → (toString n).length ≤ 3) ∧
    (n < 10000 → (toString n).length ≤ 4) ∧ (n < 1000000 → (toString n).length ≤ 6) ∧
    (n < 10000000000 → (toString n).length ≤ 10) ∧ (n < 10000000000000000 → (toString n).length ≤ 16)) := by
  constructor
  · have := @Nat.length_toDigits_pos 10 n.natAbs
    unfold toString digits; split <;> simp <;> omega
  · intro h
    have le (width : Nat) (a b) := Nat.le_trans (length_toString_le n width a b) (Nat.le_of_eq (by rw [if_neg (by omega)]))
    exact ⟨fun _ => le 1 (by decide) (by omega), fun _ => le 2 (by decide) (by omega), fun _ => le 3 (by decide) (by omega),
      fun _ => le 4 (by decide) (by omega), fun _ => le 6 (by decide) (by omega), fun _ => le 10 (by decide) (by omega),
      fun _ => le 16 (by decide) (by omega)⟩
grind_pattern length_toString => (toString n).length

/-- A separator that neither left side holds splits both texts at the same place. -/
theorem separated (a b c d : Js.String) (unit : Nat) (_ : unit ∉ a) (_ : unit ∉ c) :
    a ++ unit :: b <+: c ++ unit :: d → a = c ∧ b <+: d := by
  induction a generalizing c <;> cases c <;> simp_all <;> grind
grind_pattern separated => a ++ unit :: b, c ++ unit :: d

theorem separated_eq (a b c d : Js.String) (unit : Nat) (ha : unit ∉ a) (hc : unit ∉ c) :
    a ++ unit :: b = c ++ unit :: d → a = c ∧ b = d := fun h => by
  obtain ⟨rfl, _⟩ := separated a b c d unit ha hc (h ▸ List.prefix_rfl)
  simpa using h
grind_pattern separated_eq => a ++ unit :: b, c ++ unit :: d

theorem append_cancel (a b c d : Js.String) :
    a ++ b = c ++ d → a.length = c.length ∨ b.length = d.length → a = c ∧ b = d := by
  rintro h (same | same)
  · exact List.append_inj h same
  · exact List.append_inj' h same
grind_pattern append_cancel => a ++ b, c ++ d where gen < 1

inductive Regex where
  /-- One unit in any of these inclusive ranges. -/
  | unit (ranges : List (Nat × Nat))
  | empty
  | sequence (first second : Regex)
  | either (first second : Regex)
  | times (inner : Regex) (least : Nat) (most : Option Nat)

/-- `rests` after `least` to `most` more rounds of `round`. Past `fuel` rounds only empty matches are left. -/
def Regex.again (round : List Js.String → List Js.String) : (fuel least : Nat) → Option Nat → List Js.String → List Js.String
  | 0, _, _, rests => rests
  | fuel + 1, least, most, rests =>
    if most = some 0 ∨ rests = [] then rests
    else (if least = 0 then rests else []) ++ again round fuel (least - 1) (most.map (· - 1)) (round rests).eraseDups

/-- What can be left of each text after a match at its start. -/
def Regex.rests (length : Nat) : Regex → List Js.String → List Js.String
  | unit ranges, texts => texts.filterMap fun
    | c :: rest => if ranges.any fun range => range.1 ≤ c && c ≤ range.2 then some rest else none
    | [] => none
  | empty, texts => texts
  | sequence first second, texts => second.rests length (first.rests length texts)
  | either first second, texts => first.rests length texts ++ second.rests length texts
  | times inner least most, texts => again (inner.rests length) (length + 1) least most texts

@[simp] def Regex.shortest : Regex → Nat
  | unit _ => 1
  | empty => 0
  | sequence first second => first.shortest + second.shortest
  | either first second => min first.shortest second.shortest
  | times inner least _ => least * inner.shortest

@[simp] def Regex.longest : Regex → Option Nat
  | unit _ => some 1
  | empty => some 0
  | sequence first second => first.longest.bind fun a => second.longest.map (a + ·)
  | either first second => first.longest.bind fun a => second.longest.map (max a ·)
  | times inner _ most => most.bind fun a => inner.longest.map (a * ·)

@[simp] def Regex.mentions (c : Nat) : Regex → Bool
  | unit ranges => ranges.any fun range => range.1 ≤ c && c ≤ range.2
  | empty => false
  | sequence first second | either first second => first.mentions c || second.mentions c
  | times inner _ _ => inner.mentions c

def Regex.accepts (regex : Regex) (text : Js.String) : Bool := (regex.rests text.length [text]).contains []

/-- Whether the whole text matches. The first three tests follow from the last, and are what proofs mostly need. -/
def test (regex : Regex) (text : Js.String) : Bool :=
  regex.shortest ≤ text.length && regex.longest.all (text.length ≤ ·) && text.all (regex.mentions ·) && regex.accepts text

end Js
