use smc_core::Spectrum;

use super::sheet::Sheet;
use crate::Result;
use crate::audit::Layout;
use crate::parameters::SheetRow;

pub fn parse_spectrum(text: &str) -> Result<Spectrum> {
    let layout = Layout { required: &["eigenvalue", "teacher"], ..Layout::default() };
    let sheet = Sheet::parse(text, &layout)?;
    let column = |name: &str, least: f64, allowed: &str| -> Result<Vec<f64>> {
        let value = |row: &SheetRow| match row.get(name).map(|typed| typed.value) {
            Some(value) if (least..=1e100).contains(&value) => Ok(value),
            Some(value) => Err(bad_input!("line {}: {name} cannot be {value}: expected {allowed}", row.line)),
            None => Err(bad_input!("line {}: {name} has no value; every row needs both numbers", row.line)),
        };
        sheet.rows.iter().map(value).collect()
    };
    Ok(Spectrum::from_eigenvalues(
        &column("eigenvalue", 0.0, "a finite number, 0 or more")?,
        &column("teacher", -1e100, "a finite number")?,
    )?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::decode;

    #[test]
    fn a_spectrum_reads_the_same_however_it_was_saved() {
        let clean = parse_spectrum("eigenvalue,teacher\n1.5,-0.25\n0.002,1\n").unwrap();
        let variants = [
            "\u{feff}Eigenvalue;TEACHER\r\n1,5;-0,25\r\n;\r\n2,0E-3;1\r\n",
            "My spectrum: eigenvalue and teacher\nrun 7\n\nteacher\teigenvalue\tnote\n\u{2212}0.25\t1.5\tfirst\n1\t.002\t\n",
            "# eigenvalue teacher\n1.5e+00   -2.5e-01  # the largest\n  2.0D-03 1\n",
            ",eigenvalue,teacher\r0,\"1,5\",\"-0,25\"\r1,\"0,002\",1\r",
            "\"eigenvalue\" \"teacher\"\n\"1\" 1.5 -0.25\n\"2\" 0.002 1\n",
            "sep=;\n\"eigenvalues\";\"teacher\";\n1.5;-0.25;\n% a comment\n0.002;+1;\n",
            "| eigenvalue | teacher |\n|---|--:|\n| 1.5 | -0.25 |\n| 0.002 | 1 |\n",
        ];
        for text in variants {
            let utf16: Vec<u8> =
                [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
            assert_eq!(parse_spectrum(&decode(text.as_bytes())).unwrap(), clean, "{text}");
            assert_eq!(parse_spectrum(&decode(&utf16)).unwrap(), clean, "UTF-16 of {text}");
        }
    }

    #[test]
    fn doubtful_files_are_refused_by_line() {
        let cases = [
            ("eigenvalue,teacher\n1,5,0,25\n", "line 2"),
            ("eigenvalue;teacher\n0,5;1\n1.000;1\n", "line 3"),
            ("eigenvalue\tteacher\n0.5\t1\n1,000\t1\n", "line 3"),
            ("eigenvalue,teacher\n1,1\n-2,1\n", "line 3"),
            ("eigenvalue,teacher\n1,1\n2,\n", "line 3"),
            ("eigenvalue,teacher\n1,1\n2,<NA>\n", "line 3: teacher has no value"),
            ("eigenvalue,teacher\none,1\n2,1\n", "line 2"),
            ("eigenvalue,teacher,teacher\n1,1,2\n", "line 1"),
            ("eigenvalue,teacher\n#DIV/0!,1\n2,1\n", "line 2"),
            ("eigenvalue teacher\n1 1\n2 #VALUE!\n", "line 3"),
            ("1,1\n2,1\n", "header"),
        ];
        for (text, place) in cases {
            let message = parse_spectrum(text).unwrap_err().to_string();
            assert!(message.contains(place), "{text}: {message}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 3000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_a_spectrum_or_an_error(body in "(eigenvalue|teacher|[0-9]{1,4}|[-+.,;e%\"#| \t\n\r]|\n|inf|nan|\u{a0}|é){0,40}", header in "(eigenvalue[,; \t]teacher\n)?") {
            match parse_spectrum(&decode((header + &body).as_bytes())) {
                Ok(spectrum) => assert!((spectrum.blocks().iter().map(|block| block.share()).sum::<f64>() - 1.0).abs() < 1e-9),
                Err(error) => assert!(!error.to_string().is_empty()),
            }
        }
    }
}
