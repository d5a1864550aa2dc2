namespace Js

/-- The 32 bits that JavaScript's bit operators take from a number. -/
def bits (x : Int) : BitVec 32 := BitVec.ofInt 32 x
def signed (x : BitVec 32) : Int := x.toInt
def unsigned (x : BitVec 32) : Int := x.toNat
def shiftCount (x : Int) : Nat := (x % 32).toNat

def bitNot (a : Int) : Int := signed (~~~bits a)
def bitAnd (a b : Int) : Int := signed (bits a &&& bits b)
def bitOr (a b : Int) : Int := signed (bits a ||| bits b)
def bitXor (a b : Int) : Int := signed (bits a ^^^ bits b)
def imul (a b : Int) : Int := signed (bits a * bits b)
def shl (a b : Int) : Int := signed (bits a <<< shiftCount b)
def shr (a b : Int) : Int := signed ((bits a).sshiftRight (shiftCount b))
def ushr (a b : Int) : Int := unsigned (bits a >>> shiftCount b)

/-- A bit operator on bigints, through two's complement in a width that holds both. -/
def onBigBits (op : {width : Nat} → BitVec width → BitVec width → BitVec width) (a b : Int) : Int :=
  let width := (a.natAbs + b.natAbs).log2 + 2
  (op (BitVec.ofInt width a) (BitVec.ofInt width b)).toInt

def bigAnd := onBigBits (· &&& ·)
def bigOr := onBigBits (· ||| ·)
def bigXor := onBigBits (· ^^^ ·)
def bigShl (a b : Int) : Int := if 0 ≤ b then a * 2 ^ b.toNat else a / 2 ^ (-b).toNat

@[simp] theorem bits_signed : bits (signed x) = x := BitVec.ofInt_toInt
@[simp] theorem bits_unsigned : bits (unsigned x) = x := by simp [bits, unsigned]
@[simp] theorem bits_numeral (n : Nat) : bits (no_index (OfNat.ofNat n)) = BitVec.ofNat 32 n := BitVec.ofInt_natCast ..
@[simp] theorem bits_neg (x : Int) : bits (-x) = -bits x := BitVec.ofInt_neg
@[simp] theorem signed_inj : signed x = signed y ↔ x = y := BitVec.toInt_inj
@[simp] theorem unsigned_inj : unsigned x = unsigned y ↔ x = y := by simp [unsigned, Int.natCast_inj, BitVec.toNat_inj]

theorem unsigned_range (x : BitVec 32) : 0 ≤ unsigned x ∧ unsigned x < 4294967296 := by unfold unsigned; omega
grind_pattern unsigned_range => unsigned x

theorem signed_spec (x : BitVec 32) : signed x = if unsigned x < 2147483648 then unsigned x else unsigned x - 4294967296 := by
  simp only [signed, unsigned, BitVec.toInt_eq_toNat_cond]; omega
grind_pattern signed_spec => signed x

theorem unsigned_bits (x : Int) : unsigned (bits x) = x % 4294967296 := by
  simp only [unsigned, bits, BitVec.toNat_ofInt]; omega
grind_pattern unsigned_bits => bits x

theorem unsigned_ofNat (n : Nat) : unsigned (BitVec.ofNat 32 n) = (n % 4294967296 : Nat) := by simp [unsigned]

theorem unsigned_and (x y : BitVec 32) : unsigned (x &&& y) ≤ x.toNat ∧ unsigned (x &&& y) ≤ y.toNat ∧
    unsigned x = x.toNat ∧ unsigned y = y.toNat := by
  have := @Nat.and_le_left x.toNat y.toNat; have := @Nat.and_le_right x.toNat y.toNat
  simp only [unsigned, BitVec.toNat_and, and_true]; omega
grind_pattern unsigned_and => unsigned (x &&& y)

theorem unsigned_ushr (x : BitVec 32) (n : Nat) : unsigned (x >>> n) = unsigned x / (2 ^ n : Nat) := by
  simp [unsigned, Nat.shiftRight_eq_div_pow]
grind_pattern unsigned_ushr => unsigned (x >>> n)

theorem unsigned_shl (x : BitVec 32) (n : Nat) : unsigned (x <<< n) = unsigned x * (2 ^ n : Nat) % 4294967296 := by
  simp [unsigned, Nat.shiftLeft_eq]
grind_pattern unsigned_shl => unsigned (x <<< n)

theorem signed_shr (x : BitVec 32) (n : Nat) : signed (x.sshiftRight n) = signed x / (2 ^ n : Nat) := by
  simp [signed, Int.shiftRight_eq_div_pow]
grind_pattern signed_shr => signed (x.sshiftRight n)

/-! These turn equations between numbers into equations between bits. -/

theorem signed_eq (x : BitVec 32) (n : Int) : signed x = n ↔ (-2147483648 ≤ n ∧ n < 2147483648) ∧ x = bits n := by
  refine ⟨by rintro rfl; exact ⟨by grind, by simp⟩, by rintro ⟨_, rfl⟩; grind⟩

theorem unsigned_eq (x : BitVec 32) (n : Int) : unsigned x = n ↔ (0 ≤ n ∧ n < 4294967296) ∧ x = bits n := by
  refine ⟨by rintro rfl; exact ⟨by grind, by simp⟩, by rintro ⟨_, rfl⟩; grind⟩

theorem eq_signed (x : BitVec 32) (n : Int) : n = signed x ↔ (-2147483648 ≤ n ∧ n < 2147483648) ∧ x = bits n :=
  eq_comm.trans (signed_eq x n)

theorem eq_unsigned (x : BitVec 32) (n : Int) : n = unsigned x ↔ (0 ≤ n ∧ n < 4294967296) ∧ x = bits n :=
  eq_comm.trans (unsigned_eq x n)

/-- The words agree at each of these positions. -/
def Agree (x y : BitVec 32) (positions : List Nat) : Prop := ∀ i ∈ positions, x.getLsbD i = y.getLsbD i

theorem eq_iff_agree (x y : BitVec 32) : x = y ↔ Agree x y (List.range 32) := by
  simp [Agree, BitVec.eq_of_getLsbD_eq_iff]

theorem and_pow_eq (x : BitVec 32) (n : Nat) (h : n = 2 ^ n.log2 ∧ n.log2 < 32) :
    x &&& BitVec.ofNat 32 n = if x.getLsbD n.log2 then BitVec.ofNat 32 n else 0#32 := by
  have : BitVec.ofNat 32 n = BitVec.twoPow 32 n.log2 := by
    apply BitVec.eq_of_toNat_eq; rw [BitVec.toNat_twoPow, ← h.1, BitVec.toNat_ofNat]
  rw [this, BitVec.and_twoPow]

theorem same_bits (a b : Int) : bits a = bits b ↔ a % 4294967296 = b % 4294967296 := by
  rw [← unsigned_inj, unsigned_bits, unsigned_bits]

end Js
