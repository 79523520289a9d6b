"""Common given names. Those that more often name a place, a month or a thing are left out."""

NAMES = """
    aaron abdul abdullah abigail adam aditya adrian adriana agnieszka ahmad ahmed aidan aisha akira alan albert
    alberto alejandra alejandro alessandro alex alexander alexandra alexandre alexei alexis ali alice alicia
    alison allison alyssa amanda amber amelia amina amir amit amy ana ananya anastasia anders andre andrea
    andreas andrei andres andrew andrzej andy angela angelica anil anita anja anjali ann anna anne annette
    anthony antoine anton antonio arjun arthur arun ashley ashok astrid ava ayse barbara barry beatriz ben
    benjamin bernard beth betty beverly bianca bill billy birgit birte bjorn bob bobby bonnie boris brad bradley
    brandon brenda brent brett brian brittany bruce bruno bryan caitlin caleb cameron camila camille carl carla
    carlos carmen carol caroline carolyn carrie cassandra catherine cathy cesar charles charlie chen cheryl
    chinedu chloe chris christian christina christine christoph christopher cindy claire clara claude claudia
    colin connie connor corey courtney craig cristina curtis cynthia daisuke dan dana daniel daniela danielle
    danny darren dave david dawn deborah debra deepak denis denise dennis derek diana diane diego dieter dmitri
    dmitry dominic donald donna doris dorothy douglas dustin dylan eddie edgar eduardo edward edwin ekaterina
    elena elijah elizabeth ella ellen emeka emily emma emmanuel enrique eric erica erik erika erin esther ethan
    eugene eva eve evelyn ewa fabio fatima fatma felipe felix fernanda fernando fiona frances francesca
    francesco francis francisco francois frank fred frederick gabriel gabriela gabrielle gary geoffrey george
    gerald gina giovanni giulia giuseppe glenn gloria grace graham greg gregory guillaume gustavo hannah hans
    harold harry haruto hassan heather hector heidi helen helena henrik henry hiroshi holly howard hugo hussein
    ian ibrahim igor imran ines ingrid irene irina isaac isabel isabella isabelle ivan jack jacob jacqueline
    jacques jake james jamie jane janet janice jared jasmine jason javier jean jeff jeffrey jennifer jenny jens
    jeremy jeroen jerome jerry jesse jessica jesus jill jim jimmy jing joan joanna joanne joao joe joel johan
    johanna johannes john johnny jonas jonathan jorg jorge jose joseph josh joshua joyce juan judith judy julia
    julian juliana julie julien jurgen justin karen karim karin karl katarzyna kate katherine kathleen kathryn
    kathy katie katrin kavita kayla keith kelly kelsey kenji kenneth kevin khalid kim kimberly klaus kristen
    kristin kristina krzysztof kwame kyle lakshmi larry lars laura lauren laurent lawrence leah leila lena leo
    leonard leonardo leslie liam lieke linda lindsay lindsey lisa logan lori louis louise luca lucas lucia lucy
    luigi luis lukas luke madeleine magdalena mahmoud manoj manuel marc marcelo marcia marco marcos marcus marek
    margaret maria mariam mariana marie marilyn mario mark marko markus marta martha martin martina mary maryam
    mateo matteo matthew matthias maurice megan mehmet mei melanie melinda melissa mia michael michaela michel
    michele michelle miguel mike mikhail min ming miriam mohamed mohammad mohammed molly monica monika muhammad
    mustafa nadia nancy naoko natalia natalie natasha nathan nathaniel neha neil ngozi nicholas nick nicolas
    nicole nikhil nikolai nina noah nora norman olga oliver olivia olivier omar oscar pablo pamela paola paolo
    patricia patrick paul paula paulo pavel pedro peggy peter petra philip philippe phillip pierre piotr pooja
    prakash priya priyanka rachel rafael rahul raj rajesh ralph ramesh ramon randy raul ravi raymond rebecca
    renee ricardo richard rick rita robert roberto robin rodney rodrigo roger rohan ronald rosa roy russell ruth
    ryan sabine sabrina sally sam samantha samir samuel sandeep sandra sanjay sanne sara sarah satoshi scott
    sean sebastian sergei sergey sergio shannon sharon shawn sheila shirley silvia simon simone sofia sonia
    sophia sophie stacey stacy stanley stefan stefanie stephanie stephen steve steven sunil sunita suresh susan
    susanne suzanne sven svetlana takashi tamara tammy tanya tara tariq tatiana teresa terry theresa thomas
    tiffany tim timothy tina tobias todd tom tomas tomasz tommy tony tracy travis trevor tyler ursula uwe
    valentina valerie vanessa veronica victor vijay vikram vincent vladimir walter wanda wayne wei wendy william
    willie wolfgang xavier xin yan yasmin ying yolanda yuki yusuf yuto yvonne zachary zainab zoe александр
    алексей андрей анна владимир дмитрий екатерина елена иван ирина мария михаил наталья ольга сергей татьяна
"""
GIVEN_NAMES = frozenset(NAMES.split())
